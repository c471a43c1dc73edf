#pragma once

#include "MxBase/Runtime/Backend.h"
#include "MxBase/Runtime/WorkerPool.h"

namespace MxBase {

/// The caller's thread hands commands to CUDA. One that needs the host or may block, and all that follows it meanwhile,
/// goes through a CPU stream that `post` and `start` are for.
std::shared_ptr<StreamBackend> MakeCudaStream(int ordinal, WorkerPool::Poster post, StreamStart start);

}  // namespace MxBase
