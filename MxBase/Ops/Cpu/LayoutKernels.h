#pragma once

#include "MxBase/SingleOp/Operator.h"

namespace MxBase {

/// Between a last axis of two to four channels, and tensors of one channel each.
KernelVariant VectorSplit();
KernelVariant VectorJoin();

/// Any order of axes: by vectors where the elements allow it, and else band by band.
KernelVariant VectorTranspose();

}  // namespace MxBase
