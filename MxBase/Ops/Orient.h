#pragma once

#include "MxBase/SingleOp/Operator.h"

namespace MxBase {

/// Mirrors the input, then swaps its rows and columns.
struct Orientation {
  bool mirrorX;
  bool mirrorY;
  bool swap;

  /// Changes an input's strides into those that read it in the output's order, and gives the offset to start from.
  int64_t Turn(const Shape& shape, Shape& byteStrides) const;
};

/// For a problem of flip or rotate.
Orientation OrientationOf(const OpProblem& problem);

}  // namespace MxBase
