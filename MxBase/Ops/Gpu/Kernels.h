#pragma once

#include "MxBase/SingleOp/Operator.h"

// The "cuda" variants and their fusion. Every build has them, so that they can be tested without a GPU.
namespace MxBase::Gpu {

/// Gives the built-in operators their variants, and the registry its rule.
void AddKernels(OperatorRegistry& registry);

/// The element-wise family, normalize and convert.
Offer PrepareElements(const OpProblem& problem);
Offer FuseElements(std::span<const FusionNode> nodes);
/// flip and rotate.
Offer PrepareOrientation(const OpProblem& problem);
Offer PrepareTranspose(const OpProblem& problem);

Offer PrepareColor(const OpProblem& problem);
/// crop, resize, pad and letterbox.
Offer PreparePlacement(const OpProblem& problem);
Offer PrepareWarp(const OpProblem& problem);

/// Operators that feed each other and make one PixelChain.
GpuFusion FuseFrames(std::span<const FusionNode> nodes);
/// crop_resize or crop_warp, perhaps after convert_color and before normalize, convert and transpose.
Offer FuseCrops(std::span<const FusionNode> nodes);
bool CutsCrops(const OpProblem& problem);

}  // namespace MxBase::Gpu
