#pragma once

#include "MxBase/Core/Error.h"
#include "MxBase/Runtime/Command.h"

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's own name, declared here to keep its headers out.
struct CUstream_st;

namespace MxBase {

/// Work that a GPU does. A CUDA stream runs any other kernel on the host, on copies of its tensors.
class CudaKernel : public Kernel {
 public:
  /// Queues the work, with the stream's device current. The tensors and the workspace are in that device's memory.
  virtual void Launch(const Command& command, CUstream_st* stream) const = 0;
  /// Whether Launch only queues work on that stream, so that a CUDA graph can record it.
  virtual bool CanBeCaptured() const { return true; }

  void Run(const Command& /*command*/) const final {
    throw Error(ErrorCode::InvalidArgument, "a kernel that was prepared for a GPU cannot run on the CPU");
  }
};

}  // namespace MxBase
