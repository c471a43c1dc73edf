#pragma once

#include "MxBase/Runtime/Cuda/InFlight.h"

namespace MxBase {

/// Where commands go. Its GPU is the current one.
struct GpuTarget {
  int ordinal;
  cudaStream_t stream;
  /// Keeps staging memory until the GPU has read it. Without one, Dispatch waits for that.
  InFlight* keeper = nullptr;
};

/// Whether Dispatch only queues the command, so that it does not block and a CUDA graph can record it.
bool OnlyQueues(const Command& command);

/// Launches a CudaKernel. For any other kernel it waits for the stream, runs the kernel on pinned copies of the
/// tensors, and queues the copies back.
void Dispatch(const Command& command, const GpuTarget& target);

}  // namespace MxBase
