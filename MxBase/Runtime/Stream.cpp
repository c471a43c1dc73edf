#include "MxBase/Runtime/Stream.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Runtime/DeviceState.h"
#include "MxBase/Runtime/Elements.h"
#include "MxBase/Runtime/StreamState.h"
#include "MxBase/Runtime/TensorStorage.h"

namespace MxBase {
namespace {

// A point in a capture. It stands for no work that runs, so only a stream can wait for it, and thereby joins.
struct CapturedEvent final : EventBackend {
  CapturedEvent(std::shared_ptr<Capture> in, Capture::Frontier at) : capture(std::move(in)), frontier(std::move(at)) {}

  bool Wait(Deadline) override {
    capture->Refuse("the host cannot wait for, or ask about, an event that was recorded in a capture");
  }
  void ThrowIfFailed() const override {}
  bool CallWhenDone(std::function<void()>) override { return !Wait(std::nullopt); }

  std::shared_ptr<Capture> capture;
  Capture::Frontier frontier;
};

// Locks a stream, with everything that was launched before already submitted.
std::unique_lock<std::recursive_mutex> CatchUp(StreamState& state, const char* cause) {
  std::unique_lock lock(state.mutex);
  if (state.held) state.held->Release(cause);
  return lock;
}

void PrepareToWait(StreamState& state) {
  const auto lock = CatchUp(state, "a wait for the stream");
  if (Capture* capture = state.Capturing()) capture->Refuse("the host cannot wait for a stream that is capturing");
}

// A lack of memory is thrown to the caller, and does not fail the stream.
void AllocateBuffers(Command& command, const Device& device) {
  for (const auto* tensors : {&command.inputs, &command.outputs}) {
    for (const Tensor& tensor : *tensors) {
      if (TensorInternals::IsUnallocated(tensor)) TensorInternals::StorageOf(tensor)->Base();
    }
  }
  const auto workspaceBytes = static_cast<int64_t>(command.kernel->WorkspaceBytes());
  if (workspaceBytes > 0) command.workspace = Tensor({{workspaceBytes}}, device);
}

}  // namespace

bool Event::Done() const {
  return backend_->Wait(std::chrono::steady_clock::now());
}

void Event::Synchronize() const {
  backend_->Wait(std::nullopt);
  backend_->ThrowIfFailed();
}

void Event::Synchronize(std::chrono::nanoseconds limit) const {
  const std::chrono::nanoseconds noOverflow = std::chrono::years(100);
  if (!backend_->Wait(std::chrono::steady_clock::now() + std::min(limit, noOverflow))) {
    Fail(ErrorCode::Timeout, "the stream's work did not finish within {} s; it goes on",
         std::chrono::duration<double>(limit).count());
  }
  backend_->ThrowIfFailed();
}

Stream::Stream(const Device& device) : Stream(device, device.State().Backend().CreateStream(StreamStart::AtOnce)) {}

Stream::Stream(Device device, std::shared_ptr<StreamBackend> backend)
    : device_(std::move(device)), state_(std::make_shared<StreamState>(std::move(backend))) {}

void Stream::Copy(const Tensor& from, const Tensor& to) {
  if (from.Desc() != to.Desc()) {
    Fail(ErrorCode::InvalidArgument, "copy: the source is {}, but the destination is {}", ToString(from.Desc()),
         ToString(to.Desc()));
  }
  if (!from.Empty()) Submit({device_.State().Backend().CopyKernel(), {from}, {to}});
}

void Stream::Fill(const Tensor& tensor, double value) {
  if (tensor.Empty()) return;
  Command command{device_.State().Backend().FillKernel(), {}, {tensor}};
  WithElementType(tensor.Type(), [&]<typename T>(T) {
    const T element = SaturateTo<T>(value);
    std::memcpy(command.arguments.data(), &element, sizeof element);
  });
  Submit(std::move(command));
}

void Stream::Call(std::function<void()> function) {
  Submit({MakeKernel([function = std::move(function)](const Command&) { function(); })});
}

void Stream::Submit(Command command) {
  auto lock = CatchUp(*state_, "a command that is no operator");
  if (Capture* capture = state_->Capturing()) return capture->Add(state_.get(), std::move(command));
  lock.unlock();
  AllocateBuffers(command, device_);
  state_->backend->Submit(std::move(command));
}

Event Stream::Record() {
  const auto lock = CatchUp(*state_, "an event");
  Capture* capture = state_->Capturing();
  if (capture == nullptr) return Event(state_->backend->Record());
  return Event(std::make_shared<CapturedEvent>(state_->capture, capture->Record(state_.get())));
}

void Stream::Wait(const Event& event) {
  const auto lock = CatchUp(*state_, "a wait for an event");
  Capture* own = state_->Capturing();
  const auto* captured = dynamic_cast<const CapturedEvent*>(event.backend_.get());
  if (captured == nullptr && own == nullptr) return state_->backend->Wait(event.backend_);
  if (captured == nullptr) own->Refuse("a capturing stream cannot wait for an event from outside its capture");
  if (own != nullptr && own != captured->capture.get()) own->Refuse("waiting for this event would merge two captures");
  if (captured->capture->Status() == CaptureStatus::None)
    Fail(ErrorCode::Capture, "this event belongs to a capture that has ended");
  captured->capture->Wait(state_.get(), captured->frontier);
  state_->capture = captured->capture;
}

void Stream::Synchronize() {
  PrepareToWait(*state_);
  state_->backend->Finish();
  state_->backend->ThrowIfFailed();
}

void Stream::Synchronize(std::chrono::nanoseconds limit) {
  PrepareToWait(*state_);
  Record().Synchronize(limit);
}

void Stream::ClearFailure() {
  PrepareToWait(*state_);
  state_->backend->Finish();
  state_->backend->ClearFailure();
}

void Stream::BeginCapture(CaptureMode mode) {
  const auto lock = CatchUp(*state_, "the beginning of a capture");
  if (state_->Capturing() != nullptr) Fail(ErrorCode::Capture, "the stream is capturing already");
  state_->capture = std::make_shared<Capture>(state_.get(), mode);
}

CapturedGraph Stream::EndCapture() {
  const std::scoped_lock lock(state_->mutex);
  if (state_->Capturing() == nullptr) Fail(ErrorCode::Capture, "the stream is not capturing");
  try {
    CatchUp(*state_, "the end of a capture");
  } catch (const Error& error) {
    state_->capture->Invalidate(error.what());
  }
  std::vector<Command> commands = state_->capture->End(state_.get());
  state_->capture.reset();
  return {device_, std::move(commands)};
}

CaptureStatus Stream::GetCaptureStatus() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->capture ? state_->capture->Status() : CaptureStatus::None;
}

}  // namespace MxBase
