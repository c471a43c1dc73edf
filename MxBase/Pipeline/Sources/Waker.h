#pragma once

#include <functional>
#include <mutex>

namespace MxBase {

/// A scheduler's wake function, for threads that may outlive the scheduler. Thread-safe.
class Waker {
 public:
  /// Once it has been set to null, no call is under way either.
  void Set(std::function<void()> wake) {
    const std::scoped_lock lock(mutex_);
    wake_ = std::move(wake);
  }

  void operator()() {
    const std::scoped_lock lock(mutex_);
    if (wake_) wake_();
  }

 private:
  std::mutex mutex_;
  std::function<void()> wake_;
};

}  // namespace MxBase
