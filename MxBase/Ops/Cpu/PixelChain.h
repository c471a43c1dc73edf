#pragma once

#include <span>

#include "MxBase/Ops/PixelChainBuilder.h"

namespace MxBase {

/// The fusion rule: as many of the chain's leading operators as fit one PixelChain.
Fusion FusePixelChain(std::span<const OpProblem> chain);

/// The "simd" variant of a single operator is a chain of one.
KernelVariant PixelChainVariant();

}  // namespace MxBase
