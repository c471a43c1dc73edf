#pragma once

#include "MxBase/Core/Error.h"
#include "MxBase/Runtime/Cuda/InFlight.h"

namespace MxBase {

/// It is placed in the CUDA stream once the host's work before it has ended, and is done when the GPU passes that
/// place.
class CudaEvent final : public EventBackend, public std::enable_shared_from_this<CudaEvent> {
 public:
  explicit CudaEvent(std::shared_ptr<InFlight> stream) : stream_(std::move(stream)) {}

  /// `failure` is the stream's so far.
  void Place(std::optional<Error> failure);
  /// What follows Place. It is null if that came before anyone got the event.
  const std::shared_ptr<EventBackend>& Placed() const { return placed_; }
  void SetPlaced(std::shared_ptr<EventBackend> placed) { placed_ = std::move(placed); }
  /// Makes another stream wait for it, and throws its failure. It must have been placed.
  void HoldBack(cudaStream_t other) const;

  bool Wait(Deadline deadline) override;
  void ThrowIfFailed() const override;
  bool CallWhenDone(std::function<void()> follower) override;

 private:
  bool Reached(Deadline deadline) const;

  std::shared_ptr<InFlight> stream_;
  std::shared_ptr<EventBackend> placed_;
  std::shared_ptr<const Mark> mark_;  // Null if the GPU had nothing left to do.
  std::optional<Error> failure_;
};

/// For a stream whose work has been let go, and so has no mark left to tell. A fault lasts as long as the process.
void ThrowIfGpuFailed(cudaStream_t stream);

}  // namespace MxBase
