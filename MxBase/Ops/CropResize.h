#pragma once

#include "MxBase/SingleOp/Operator.h"

namespace MxBase {

/// It borrows the attributes that describe its picture from convert_color's schema.
Operator CropResizeOperator(const Schema& convertColor);

}  // namespace MxBase
