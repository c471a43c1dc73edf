#pragma once

#include "MxBase/SingleOp/Operator.h"

namespace MxBase {

/// For split and merge.
KernelVariant OpenCvChannelsVariant();

}  // namespace MxBase
