#pragma once

#include <cstddef>
#include <span>

namespace MxBase {

/// Throws unless it is PTX, or a whole cubin or fatbin. CUDA takes no size, and reads as far as the headers say.
void CheckGpuBinary(std::span<const std::byte> binary);

}  // namespace MxBase
