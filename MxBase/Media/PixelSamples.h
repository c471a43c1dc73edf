#pragma once

#include <array>
#include <span>
#include <vector>

#include "MxBase/Runtime/Image.h"
#include "MxBase/Runtime/Stream.h"

namespace MxBase {

/// Reads a few bytes of a picture on a separate card, without downloading the rest, and waits for them. A place is a
/// plane, a row and a byte of that row, and must lie in the picture.
std::vector<uint8_t> ReadSamples(const Image& picture, std::span<const std::array<int32_t, 3>> places, Stream& stream);

}  // namespace MxBase
