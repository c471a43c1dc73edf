#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

namespace MxBase {

/// Threads that run tasks: the highest priority first, and in order of posting within one priority.
class WorkerPool {
 public:
  using Task = std::function<void()>;
  /// Work for a thread that has no task. It is to end soon after `recalled` turns true.
  using Errand = std::function<void(const std::atomic<bool>& recalled)>;
  class Queue;

  /// Posts to a pool without owning it. Once the pool's threads have gone, a task runs on the thread that posts it.
  class Poster {
   public:
    /// The task must not throw.
    void operator()(int priority, Task task) const;

   private:
    friend class WorkerPool;
    explicit Poster(std::shared_ptr<Queue> queue) : queue_(std::move(queue)) {}

    std::shared_ptr<Queue> queue_;
  };

  /// The threads keep to `cores`, if there are any.
  explicit WorkerPool(int count, const std::vector<int>& cores = {});
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  /// Finishes the queued tasks. One of the pool's own tasks may destroy it.
  ~WorkerPool();

  int Count() const { return static_cast<int>(threads_.size()); }
  Poster GetPoster() const { return Poster(queue_); }
  void Post(int priority, Task task) const { GetPoster()(priority, std::move(task)); }
  /// False if no thread is idle.
  bool Lend(const std::shared_ptr<const Errand>& errand) const;

 private:
  void Stop();

  std::shared_ptr<Queue> queue_;
  std::vector<std::thread> threads_;
};

}  // namespace MxBase
