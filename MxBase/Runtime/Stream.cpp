#include "MxBase/Runtime/Stream.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Runtime/DeviceState.h"
#include "MxBase/Runtime/Elements.h"

namespace MxBase {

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
    : device_(std::move(device)), backend_(std::move(backend)) {}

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
  backend_->Submit(std::move(command));
}

Event Stream::Record() {
  return Event(backend_->Record());
}

void Stream::Wait(const Event& event) {
  backend_->Wait(event.backend_);
}

void Stream::Synchronize() {
  backend_->Finish();
  backend_->ThrowIfFailed();
}

void Stream::Synchronize(std::chrono::nanoseconds limit) {
  Record().Synchronize(limit);
}

void Stream::ClearFailure() {
  backend_->Finish();
  backend_->ClearFailure();
}

}  // namespace MxBase
