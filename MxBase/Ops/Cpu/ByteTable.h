#pragma once

#include "MxBase/SingleOp/Operator.h"

namespace MxBase {

/// The fusion rule for element-wise operators that take uint8 to uint8, through any types, and treat all channels
/// alike. They are run once on the 256 bytes, and the pass then looks each byte up.
Fusion FuseByteTable(std::span<const OpProblem> chain);

}  // namespace MxBase
