#pragma once

#include <atomic>
#include <functional>
#include <mutex>

namespace MxBase {

/// A scheduler's wake function, for threads that may outlive the scheduler. Thread-safe.
class Waker {
 public:
  /// Call it once. It takes no lock, since the scheduler holds the one that `wake` takes.
  void Connect(std::function<void()> wake) {
    wake_ = std::move(wake);
    connected_ = true;
  }

  /// When it returns, no call is under way either.
  void Disconnect() {
    const std::scoped_lock lock(mutex_);
    connected_ = false;
  }

  void operator()() {
    const std::scoped_lock lock(mutex_);
    if (connected_) wake_();
  }

 private:
  std::mutex mutex_;
  std::atomic<bool> connected_ = false;
  std::function<void()> wake_;
};

}  // namespace MxBase
