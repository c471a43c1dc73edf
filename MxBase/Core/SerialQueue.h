#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace MxBase {

/// Runs tasks in order on a thread of its own, which starts with the first task. It is for work that blocks, which the
/// worker pool must not do. Whoever posts bounds its length.
class SerialQueue {
 public:
  SerialQueue() = default;
  SerialQueue(const SerialQueue&) = delete;
  SerialQueue& operator=(const SerialQueue&) = delete;
  /// Finishes the queued tasks.
  ~SerialQueue();

  /// The task must not throw.
  void Post(std::function<void()> task);

 private:
  void Work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> tasks_;
  bool closed_ = false;
  std::thread thread_;
};

}  // namespace MxBase
