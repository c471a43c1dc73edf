#include "MxBase/Runtime/Cuda/CudaStream.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "MxBase/Core/Fail.h"
#include "MxBase/Runtime/Cpu/CpuStream.h"
#include "MxBase/Runtime/Cuda/CudaEvent.h"
#include "MxBase/Runtime/Cuda/Dispatch.h"
#include "MxBase/Runtime/Cuda/GraphCache.h"

namespace MxBase {
namespace {

// An event without its failure, so that the host's queue never fails, and events behind it are still recorded.
struct Turnstile final : EventBackend {
  explicit Turnstile(std::shared_ptr<EventBackend> event) : inner(std::move(event)) {}

  bool Wait(Deadline deadline) override { return inner->Wait(deadline); }
  void ThrowIfFailed() const override {}
  bool CallWhenDone(std::function<void()> follower) override { return inner->CallWhenDone(std::move(follower)); }

  std::shared_ptr<EventBackend> inner;
};

class CudaStream final : public StreamBackend, public std::enable_shared_from_this<CudaStream> {
 public:
  CudaStream(int ordinal, WorkerPool::Poster post, StreamStart start)
      : gpu_(std::make_shared<InFlight>(ordinal)), host_(MakeCpuStream(std::move(post), start)) {}

  void Submit(Command command) override {
    const bool quick = OnlyQueues(command);
    Enqueue(quick, [this, owner = std::make_shared<const Command>(std::move(command))] {
      Issue(owner, [&] { Dispatch(*owner, Target()); });
    });
  }

  void Replay(std::shared_ptr<GraphCache> cache, std::shared_ptr<const std::vector<Command>> commands) {
    const bool quick = std::ranges::all_of(*commands, OnlyQueues);
    Enqueue(quick, [this, cache = std::move(cache), commands = std::move(commands)] {
      Issue(commands, [&] { cache->Dispatch(*commands, Target()); });
    });
  }

  std::shared_ptr<EventBackend> Record() override {
    const auto event = std::make_shared<CudaEvent>(gpu_);
    const std::scoped_lock lock(order_);
    if (Enqueue(true, [this, event] { event->Place(Failure()); })) event->SetPlaced(host_->Record());
    return event;
  }

  void Wait(std::shared_ptr<EventBackend> event) override {
    // The GPU can wait for an event that CUDA has been told of. Until then, and for any other kind, the host does.
    const auto ours = std::dynamic_pointer_cast<CudaEvent>(event);
    const std::shared_ptr<EventBackend> first = ours ? ours->Placed() : event;
    const bool ready = !first || first->Wait(std::chrono::steady_clock::now());
    const std::scoped_lock lock(order_);
    if (!ready) host_->Wait(std::make_shared<Turnstile>(first));
    Enqueue(ready, [this, event, ours] {
      Issue(nullptr, [&] { ours ? ours->HoldBack(gpu_->Get()) : event->ThrowIfFailed(); });
    });
  }

  void Finish() override {
    host_->Finish();
    try {
      if (const std::shared_ptr<const Mark> end = gpu_->MarkEnd()) {
        end->Wait(std::nullopt);
        end->ThrowIfFailed();
      } else {
        ThrowIfGpuFailed(gpu_->Get());
      }
    } catch (...) {
      SetFailure(CurrentError());
    }
    gpu_->Retire();
  }

  void ThrowIfFailed() const override {
    if (const std::optional<Error> failure = Failure()) throw Error(*failure);
  }

  void ClearFailure() override {
    const std::scoped_lock lock(mutex_);
    failure_.reset();
  }

  std::shared_ptr<GraphBackend> CreateGraph() override;

 private:
  GpuTarget Target() const { return {gpu_->Ordinal(), gpu_->Get(), gpu_.get()}; }

  // Runs a quick step at once if nothing is before it. True if it was left to the host's queue.
  template <typename Step>
  bool Enqueue(bool quick, Step step) {
    const std::scoped_lock lock(order_);
    if (quick && queued_ == 0) {
      step();
      return false;
    }
    Command command{MakeKernel([self = shared_from_this(), step = std::move(step)](const Command&) {
      step();
      --self->queued_;
    })};
    ++queued_;
    host_->Submit(std::move(command));
    return true;
  }

  // Work that throws may have queued a part, so its owner is kept in either case.
  template <typename Work>
  void Issue(std::shared_ptr<const void> owner, const Work& work) {
    if (Failure()) return;
    try {
      const GpuScope scope(gpu_->Ordinal());
      work();
    } catch (...) {
      SetFailure(CurrentError());
    }
    gpu_->Keep(std::move(owner));
  }

  std::optional<Error> Failure() const {
    const std::scoped_lock lock(mutex_);
    return failure_;
  }

  void SetFailure(const Error& error) {
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = error;
  }

  std::shared_ptr<InFlight> gpu_;
  std::shared_ptr<StreamBackend> host_;
  std::recursive_mutex order_;
  std::atomic<size_t> queued_ = 0;
  mutable std::mutex mutex_;
  std::optional<Error> failure_;
};

class CudaGraph final : public GraphBackend {
 public:
  explicit CudaGraph(std::weak_ptr<CudaStream> stream) : stream_(std::move(stream)) {}

  void Submit(std::shared_ptr<const std::vector<Command>> commands) override {
    std::shared_ptr(stream_)->Replay(cache_, std::move(commands));
  }
  bool Orphaned() const override { return stream_.expired(); }

 private:
  std::weak_ptr<CudaStream> stream_;
  std::shared_ptr<GraphCache> cache_ = std::make_shared<GraphCache>();
};

std::shared_ptr<GraphBackend> CudaStream::CreateGraph() {
  return std::make_shared<CudaGraph>(weak_from_this());
}

}  // namespace

std::shared_ptr<StreamBackend> MakeCudaStream(int ordinal, WorkerPool::Poster post, StreamStart start) {
  return std::make_shared<CudaStream>(ordinal, std::move(post), start);
}

}  // namespace MxBase
