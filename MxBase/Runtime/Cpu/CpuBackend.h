#pragma once

#include <memory>

#include "MxBase/Runtime/Backend.h"
#include "MxBase/Runtime/WorkerPool.h"

namespace MxBase {

std::unique_ptr<DeviceBackend> MakeCpuBackend(const WorkerPool& workers, bool checking = false);

}  // namespace MxBase
