#pragma once

#include <array>

#include "MxBase/Ops/Pictures.h"

namespace MxBase {

/// A problem of warp_affine or warp_perspective.
struct Warp {
  std::array<double, 9> toInput{};  ///< 3x3, row by row. Pixel centers lie at whole numbers.
  bool perspective = false;
  bool nearest = false;
  Border border{};
};

Warp WarpOf(const OpProblem& problem);

}  // namespace MxBase
