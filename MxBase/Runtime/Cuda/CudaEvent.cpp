#include "MxBase/Runtime/Cuda/CudaEvent.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/Runtime/Cuda/Watcher.h"

namespace MxBase {

void CudaEvent::Place(std::optional<Error> failure) {
  failure_ = std::move(failure);
  try {
    mark_ = stream_->MarkEnd();
    if (!mark_) ThrowIfGpuFailed(stream_->Get());
  } catch (...) {
    if (!failure_) failure_ = CurrentError();
  }
}

void CudaEvent::HoldBack(cudaStream_t other) const {
  if (mark_) CheckCuda(cudaStreamWaitEvent(other, mark_->Get(), cudaEventWaitDefault), "wait for an event");
  if (failure_) throw Error(*failure_);
}

bool CudaEvent::Reached(Deadline deadline) const {
  return (!placed_ || placed_->Wait(deadline)) && (!mark_ || mark_->Wait(deadline));
}

bool CudaEvent::Wait(Deadline deadline) {
  if (!Reached(deadline)) return false;
  stream_->Retire();
  return true;
}

void CudaEvent::ThrowIfFailed() const {
  if (failure_) throw Error(*failure_);
  if (mark_) mark_->ThrowIfFailed();
}

bool CudaEvent::CallWhenDone(std::function<void()> follower) {
  if (Reached(std::chrono::steady_clock::now())) return false;
  WatchUntil([self = shared_from_this(), follower = std::move(follower)] {
    if (!self->Wait(std::chrono::steady_clock::now())) return false;
    follower();
    return true;
  });
  return true;
}

void ThrowIfGpuFailed(cudaStream_t stream) {
  const cudaError_t status = cudaStreamQuery(stream);
  if (status != cudaErrorNotReady) CheckCuda(status, "finish the stream's work");
}

}  // namespace MxBase
