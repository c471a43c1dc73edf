#pragma once

#include <vector>

#include "MxBase/Ops/Pictures.h"

namespace MxBase {

/// A problem of box_blur, gaussian_blur, erode or dilate.
struct Filter {
  enum class Kind { Box, Gaussian, Erode, Dilate };

  Kind kind = Kind::Box;
  Size size;  ///< Both sides are odd.
  double sigmaX = 0;
  double sigmaY = 0;
  std::vector<uint8_t> shape{};  ///< For erode and dilate: 1 for each pixel of the window that counts, row by row.
  Border border{};
};

Filter FilterOf(const OpProblem& problem);

}  // namespace MxBase
