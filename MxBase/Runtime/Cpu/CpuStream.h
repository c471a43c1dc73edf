#pragma once

#include <memory>

#include "MxBase/Runtime/Backend.h"
#include "MxBase/Runtime/WorkerPool.h"

namespace MxBase {

/// A queue, not a thread: a worker drains it, or else the thread that waits for it.
std::shared_ptr<StreamBackend> MakeCpuStream(WorkerPool::Poster post, StreamStart start);

}  // namespace MxBase
