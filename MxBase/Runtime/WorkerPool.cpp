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
    Recount();
    lock.unlock();
    changed_.notify_one();
  }

  bool Lend(const std::shared_ptr<const Errand>& errand) {
    if (!anySpare_.load(std::memory_order_relaxed)) return false;
    const std::scoped_lock lock(mutex_);
    if (!anySpare_) return false;
    errands_.push_back(errand);
    Recount();
    changed_.notify_one();
    return true;
  }

  void Work() {
    while (RunNext()) continue;
  }

  void Close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

 private:
  bool RunNext() {
    std::unique_lock lock(mutex_);
    ++idle_;
    Recount();
    changed_.wait(lock, [this] { return closed_ || !tasks_.empty() || !errands_.empty(); });
    --idle_;
    Task task;
    std::shared_ptr<const Errand> errand;
    if (!tasks_.empty()) {
      task = std::move(tasks_.extract(tasks_.begin()).mapped());
    } else if (!errands_.empty()) {
      errand = std::move(errands_.back());
      errands_.pop_back();
    }
    Recount();
    lock.unlock();
    if (task) task();
    if (errand) (*errand)(understaffed_);
    return task || errand;
  }

  void Recount() {
    anySpare_.store(idle_ > tasks_.size() + errands_.size(), std::memory_order_relaxed);
    understaffed_.store(tasks_.size() > idle_, std::memory_order_relaxed);
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<int, Task, std::greater<>> tasks_;
  std::vector<std::shared_ptr<const Errand>> errands_;
  size_t idle_ = 0;
  std::atomic<bool> anySpare_ = false;
  std::atomic<bool> understaffed_ = false;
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

bool WorkerPool::Lend(const std::shared_ptr<const Errand>& errand) const {
  return queue_->Lend(errand);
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
