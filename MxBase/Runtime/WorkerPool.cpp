#include "MxBase/Runtime/WorkerPool.h"

#include <condition_variable>
#include <map>
#include <mutex>

#include "MxBase/Runtime/Cpu/Cores.h"

namespace MxBase {

class WorkerPool::Queue {
 public:
  void Post(int priority, Task task) {
    std::unique_lock lock(mutex_);
    if (closed_) {
      lock.unlock();
      task();
      return;
    }
    tasks_.emplace(priority, std::move(task));
    lock.unlock();
    changed_.notify_one();
  }

  void Work() {
    while (const Task task = Next()) task();
  }

  void Close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

 private:
  Task Next() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closed_ || !tasks_.empty(); });
    return tasks_.empty() ? nullptr : std::move(tasks_.extract(tasks_.begin()).mapped());
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<int, Task, std::greater<>> tasks_;
  bool closed_ = false;
};

void WorkerPool::Poster::operator()(int priority, Task task) const {
  // A copy, because the task may destroy whatever holds this poster before Post has returned.
  const std::shared_ptr<Queue> queue = queue_;
  queue->Post(priority, std::move(task));
}

WorkerPool::WorkerPool(int count, const std::vector<int>& cores) : queue_(std::make_shared<Queue>()) {
  try {
    for (int i = 0; i < count; ++i)
      threads_.emplace_back([queue = queue_, cores] {
        KeepThreadTo(cores);
        queue->Work();
      });
  } catch (...) {
    Stop();
    throw;
  }
}

WorkerPool::~WorkerPool() {
  Stop();
}

void WorkerPool::Stop() {
  queue_->Close();
  for (std::thread& thread : threads_) {
    if (thread.get_id() == std::this_thread::get_id()) {
      thread.detach();
    } else {
      thread.join();
    }
  }
}

}  // namespace MxBase
