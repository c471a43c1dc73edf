#pragma once

#include "MxBase/Runtime/Image.h"

namespace MxBase {

enum class Redaction { Blur, Pixelate };

/// Leaves of the part under `box` only the mean colors of a grid with `cells` along its longer side, or fewer if it is
/// small. `picture` must be in memory that the host can write.
void Redact(const Image& picture, const Box& box, Redaction method, int cells);

}  // namespace MxBase
