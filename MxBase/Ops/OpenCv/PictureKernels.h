#pragma once

#include "MxBase/SingleOp/Operator.h"

// The "opencv" variants of the picture operators. They are defined only with MXBASE_WITH_OPENCV.
namespace MxBase {

KernelVariant OpenCvColorVariant();
KernelVariant OpenCvResizeVariant();
KernelVariant OpenCvFilterVariant();
KernelVariant OpenCvWarpVariant();

}  // namespace MxBase
