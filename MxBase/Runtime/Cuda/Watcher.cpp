#include "MxBase/Runtime/Cuda/Watcher.h"

#include <condition_variable>
#include <cstdlib>
#include <list>
#include <mutex>
#include <thread>

namespace MxBase {
namespace {

class Watcher {
 public:
  // Never destroyed, since static streams may outlive it. Its thread ends before CUDA does, which was started earlier.
  static Watcher& Get() {
    static Watcher* const watcher = [] {
      auto* made = new Watcher;
      std::atexit([] { Get().Stop(); });
      return made;
    }();
    return *watcher;
  }

  void Add(std::function<bool()> check) {
    const std::scoped_lock lock(mutex_);
    added_.push_back(std::move(check));
    if (idle_) changed_.notify_one();
  }

 private:
  void Work() {
    std::unique_lock lock(mutex_);
    while (!stopped_) {
      idle_ = checks_.empty();
      changed_.wait(lock, [this] { return stopped_ || !idle_ || !added_.empty(); });
      idle_ = false;
      changed_.wait_for(lock, std::chrono::milliseconds(1), [this] { return stopped_; });
      checks_.splice(checks_.end(), added_);
      lock.unlock();
      checks_.remove_if([](const auto& check) { return check(); });
      lock.lock();
    }
  }

  void Stop() {
    std::unique_lock lock(mutex_);
    stopped_ = true;
    lock.unlock();
    changed_.notify_one();
    if (thread_.get_id() != std::this_thread::get_id()) thread_.join();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<std::function<bool()>> added_;
  std::list<std::function<bool()>> checks_;  // The thread's own.
  bool idle_ = false;
  bool stopped_ = false;
  std::thread thread_{[this] { Work(); }};
};

}  // namespace

void WatchUntil(std::function<bool()> check) {
  Watcher::Get().Add(std::move(check));
}

}  // namespace MxBase
