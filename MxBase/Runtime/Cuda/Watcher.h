#pragma once

#include <functional>

namespace MxBase {

/// Has the process's one watching thread call `check` about once a millisecond, until it returns true. It must not
/// throw. CUDA's own callbacks would hold up the stream, may not call CUDA, and never come once the GPU has failed.
void WatchUntil(std::function<bool()> check);

}  // namespace MxBase
