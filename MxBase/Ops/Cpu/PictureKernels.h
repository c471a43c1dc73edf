#pragma once

#include "MxBase/Ops/Resample.h"

// The fast variants of the picture operators that need no OpenCV.
namespace MxBase {

/// "copy": for a Sampling with one term at each position. It takes any type.
KernelVariant CopyVariant(Sampling (*samplingOf)(const OpProblem&));
/// "separable": for any Sampling. It sums rows and then columns, in float32.
KernelVariant SeparableVariant(Sampling (*samplingOf)(const OpProblem&));
/// "planar": convert_color between any two uint8 formats.
KernelVariant PlanarColorVariant();
/// "simd": alpha_blend and mask_blend.
KernelVariant BlendVariant();

Offer QuarterTurnKernel(const TensorDesc& input, bool clockwise);

}  // namespace MxBase
