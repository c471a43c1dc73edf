#pragma once

#include "MxBase/Runtime/Backend.h"
#include "MxBase/Runtime/WorkerPool.h"

namespace MxBase {

struct GpuCensus {
  size_t count = 0;
  std::string whyNone;
};

GpuCensus CountGpus();

/// The workers run what the GPU cannot. With `checking`, new buffers hold NaN.
std::unique_ptr<DeviceBackend> MakeCudaBackend(int ordinal, const WorkerPool& workers, bool checking);

}  // namespace MxBase
