#include "MxBase/Runtime/Cpu/CheckingStream.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <mutex>

#include "MxBase/Core/Fail.h"
#include "MxBase/Runtime/TensorStorage.h"

namespace MxBase {
namespace {

// One lock for all backlogs: letting one go may let others go, in any order.
std::recursive_mutex& BacklogMutex() {
  static auto* mutex = new std::recursive_mutex;
  return *mutex;
}

// What has been asked of a stream but not yet passed on.
struct Backlog {
  void PassOn(size_t upTo) {
    const std::scoped_lock lock(BacklogMutex());
    while (passed < upTo && !entries.empty()) {
      const std::function<void()> entry = std::move(entries.front());
      entries.pop_front();
      ++passed;
      entry();
    }
  }

  std::deque<std::function<void()>> entries;
  size_t passed = 0;
};

struct DelayedEvent final : EventBackend {
  bool Wait(Deadline deadline) override { return Start()->Wait(deadline); }
  void ThrowIfFailed() const override { inner->ThrowIfFailed(); }
  bool CallWhenDone(std::function<void()> follower) override { return Start()->CallWhenDone(std::move(follower)); }

  const std::shared_ptr<EventBackend>& Start() const {
    backlog->PassOn(position);
    return inner;
  }

  std::shared_ptr<Backlog> backlog;
  size_t position = 0;
  std::shared_ptr<EventBackend> inner;
};

void RunChecked(const Kernel& kernel, bool isTransfer, const Command& command) {
  const bool isHostFunction = command.inputs.empty() && command.outputs.empty() && command.workspace.Empty();
  if (isHostFunction) return kernel.Run(command);
  for (const auto* tensors : {&command.inputs, &command.outputs}) {
    for (const Tensor& tensor : *tensors) {
      if (isTransfer || tensor.Empty() || tensor.Memory() == MemoryKind::Device) continue;
      Fail(ErrorCode::InvalidArgument, "a kernel was given {} in host memory; copy it to the device first",
           ToString(tensor.Desc()));
    }
  }
  const DeviceAccess access;
  kernel.Run(command);
}

class CheckingStream final : public StreamBackend {
 public:
  CheckingStream(std::shared_ptr<StreamBackend> inner, std::vector<const Kernel*> transfers)
      : inner_(std::move(inner)), transfers_(std::move(transfers)) {}
  ~CheckingStream() override { backlog_->PassOn(SIZE_MAX); }

  void Submit(Command command) override {
    const bool isTransfer = std::ranges::find(transfers_, command.kernel.get()) != transfers_.end();
    command.kernel = MakeKernel(
        [kernel = command.kernel, isTransfer](const Command& self) { RunChecked(*kernel, isTransfer, self); });
    Hold([inner = inner_, command = std::move(command)]() mutable { inner->Submit(std::move(command)); });
  }

  std::shared_ptr<EventBackend> Record() override {
    const auto event = std::make_shared<DelayedEvent>();
    const std::scoped_lock lock(BacklogMutex());
    event->backlog = backlog_;
    event->position = Hold([inner = inner_, event] { event->inner = inner->Record(); });
    return event;
  }

  void Wait(std::shared_ptr<EventBackend> event) override {
    Hold([inner = inner_, event] {
      const auto* delayed = dynamic_cast<const DelayedEvent*>(event.get());
      inner->Wait(delayed != nullptr ? delayed->Start() : event);
    });
  }

  void Finish() override {
    backlog_->PassOn(SIZE_MAX);
    inner_->Finish();
  }

  void ThrowIfFailed() const override { inner_->ThrowIfFailed(); }
  void ClearFailure() override { inner_->ClearFailure(); }

 private:
  size_t Hold(std::function<void()> entry) {
    const std::scoped_lock lock(BacklogMutex());
    backlog_->entries.push_back(std::move(entry));
    return backlog_->passed + backlog_->entries.size();
  }

  std::shared_ptr<StreamBackend> inner_;
  std::vector<const Kernel*> transfers_;
  std::shared_ptr<Backlog> backlog_ = std::make_shared<Backlog>();
};

}  // namespace

std::shared_ptr<StreamBackend> MakeCheckingStream(std::shared_ptr<StreamBackend> inner,
                                                  std::vector<const Kernel*> transfers) {
  return std::make_shared<CheckingStream>(std::move(inner), std::move(transfers));
}

}  // namespace MxBase
