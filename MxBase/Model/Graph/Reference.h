#pragma once

#include "MxBase/Model/Graph/Net.h"

namespace MxBase::Native {

/// A tensor with no gaps, its last axis innermost.
struct Array {
  Shape shape;
  Values values;
};

/// The plain version of every operation. It folds constants, and judges the kernels.
Values Evaluate(const Node& node, std::span<const Array> inputs);

}  // namespace MxBase::Native
