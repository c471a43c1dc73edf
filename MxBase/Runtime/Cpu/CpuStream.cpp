#include "MxBase/Runtime/Cpu/CpuStream.h"

#include <condition_variable>
#include <deque>
#include <limits>
#include <mutex>
#include <variant>

#include "MxBase/Core/Fail.h"

namespace MxBase {
namespace {

// Someone is waiting for a stream's work, so it goes before a pipeline's frames.
constexpr int kStreamPriority = std::numeric_limits<int>::max();

class CpuEvent final : public EventBackend {
 public:
  bool Wait(Deadline deadline) override {
    std::unique_lock lock(mutex_);
    const auto done = [this] { return done_; };
    if (deadline) return signaled_.wait_until(lock, *deadline, done);
    signaled_.wait(lock, done);
    return true;
  }

  void ThrowIfFailed() const override {
    if (failure_) throw Error(*failure_);
  }

  void Signal(std::optional<Error> failure) {
    std::unique_lock lock(mutex_);
    failure_ = std::move(failure);
    done_ = true;
    const std::vector<std::function<void()>> followers = std::move(followers_);
    lock.unlock();
    signaled_.notify_all();
    for (const auto& follower : followers) follower();
  }

  bool CallWhenDone(std::function<void()> follower) override {
    const std::scoped_lock lock(mutex_);
    if (!done_) followers_.push_back(std::move(follower));
    return !done_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable signaled_;
  bool done_ = false;
  std::optional<Error> failure_;
  std::vector<std::function<void()>> followers_;
};

class CpuStream final : public StreamBackend, public std::enable_shared_from_this<CpuStream> {
 public:
  CpuStream(WorkerPool::Poster post, StreamStart start) : post_(std::move(post)), start_(start) {}

  void Submit(Command command) override { Push(std::move(command), start_ == StreamStart::AtOnce); }

  std::shared_ptr<EventBackend> Record() override {
    auto event = std::make_shared<CpuEvent>();
    Push(Signal{event}, true);
    return event;
  }

  void Wait(std::shared_ptr<EventBackend> event) override {
    Push(Await{std::move(event)}, start_ == StreamStart::AtOnce);
  }

  void Finish() override {
    std::unique_lock lock(mutex_);
    const size_t target = pushed_;
    while (finished_ < target) {
      if (draining_ || parked_) {
        progressed_.wait(lock);
      } else {
        Drain(lock, target);
      }
    }
    Schedule(lock);  // Other threads may have queued more meanwhile.
  }

  void ThrowIfFailed() const override {
    const std::scoped_lock lock(mutex_);
    if (failure_) throw Error(*failure_);
  }

  void ClearFailure() override {
    const std::scoped_lock lock(mutex_);
    failure_.reset();
  }

 private:
  struct Signal {
    std::shared_ptr<CpuEvent> event;
  };
  struct Await {
    std::shared_ptr<EventBackend> event;
  };
  using Entry = std::variant<Command, Signal, Await>;

  void Push(Entry entry, bool start) {
    std::unique_lock lock(mutex_);
    queue_.push_back(std::move(entry));
    ++pushed_;
    if (start) Schedule(lock);
  }

  // Has a worker drain the queue, unless that is under way. Gives up the lock.
  void Schedule(std::unique_lock<std::mutex>& lock) {
    const bool needed = !queue_.empty() && !scheduled_ && !draining_ && !parked_;
    scheduled_ |= needed;
    lock.unlock();
    if (!needed) return;
    post_(kStreamPriority, [self = shared_from_this()] {
      std::unique_lock workerLock(self->mutex_);
      self->scheduled_ = false;
      if (!self->draining_ && !self->parked_) self->Drain(workerLock, std::numeric_limits<size_t>::max());
    });
  }

  void Drain(std::unique_lock<std::mutex>& lock, size_t target) {
    draining_ = true;
    while (finished_ < target && !queue_.empty()) {
      if (const auto* await = std::get_if<Await>(&queue_.front())) {
        parked_ = await->event->CallWhenDone([self = shared_from_this()] { self->Unpark(); });
        if (parked_) break;
      }
      std::optional<Entry> entry = std::move(queue_.front());
      queue_.pop_front();
      const std::optional<Error> earlier = failure_;
      lock.unlock();
      std::optional<Error> failure = Execute(*entry, earlier);
      entry.reset();  // Frees the buffers before anyone hears that the command has finished.
      lock.lock();
      if (failure) failure_ = std::move(failure);
      ++finished_;
      progressed_.notify_all();
    }
    draining_ = false;
  }

  // Returns the failure that this entry is the first to bring.
  static std::optional<Error> Execute(const Entry& entry, const std::optional<Error>& earlier) {
    if (const auto* signal = std::get_if<Signal>(&entry)) {
      signal->event->Signal(earlier);
      return std::nullopt;
    }
    if (earlier) return std::nullopt;
    try {
      if (const auto* command = std::get_if<Command>(&entry)) {
        command->kernel->Run(*command);
      } else {
        std::get<Await>(entry).event->ThrowIfFailed();
      }
      return std::nullopt;
    } catch (...) {
      return CurrentError();
    }
  }

  void Unpark() {
    std::unique_lock lock(mutex_);
    parked_ = false;
    progressed_.notify_all();
    Schedule(lock);
  }

  WorkerPool::Poster post_;
  StreamStart start_;
  mutable std::mutex mutex_;
  std::condition_variable progressed_;
  std::deque<Entry> queue_;
  size_t pushed_ = 0;
  size_t finished_ = 0;
  bool scheduled_ = false;
  bool draining_ = false;
  bool parked_ = false;  // The front of the queue waits for an event, and no thread waits with it.
  std::optional<Error> failure_;
};

}  // namespace

std::shared_ptr<StreamBackend> MakeCpuStream(WorkerPool::Poster post, StreamStart start) {
  return std::make_shared<CpuStream>(std::move(post), start);
}

}  // namespace MxBase
