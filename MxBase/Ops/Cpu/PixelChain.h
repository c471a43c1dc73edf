#pragma once

#include <array>
#include <span>

#include "MxBase/Ops/Normalize.h"
#include "MxBase/Ops/Resample.h"
#include "MxBase/Runtime/Image.h"
#include "MxBase/SingleOp/Operator.h"

namespace MxBase {

/// What one pass over the pixels can do, in this order: convert color, crop, resize, pad, normalize, transpose.
struct PixelChain {
  ImageDesc source;
  PixelFormat target = PixelFormat::Gray;
  Placement placement;
  Size outputSize;
  bool toFloat = false;
  std::array<ChannelScale, 3> scales{};
  bool channelsFirst = false;
};

/// The fusion rule: as many of the chain's leading operators as fit one PixelChain.
Fusion FusePixelChain(std::span<const OpProblem> chain);

/// The "simd" variant of a single operator is a chain of one.
KernelVariant PixelChainVariant();

}  // namespace MxBase
