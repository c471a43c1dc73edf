#pragma once

#include "MxBase/SingleOp/Operator.h"

namespace MxBase {

Operator KernelOperator();

}  // namespace MxBase
