#pragma once

#include <array>

#include "MxBase/Runtime/Image.h"

namespace MxBase {

/// The mean brightness and color of four bands down the middle of a box, such as a coat and trousers.
struct ColorCue {
  /// `picture` must be in memory that the host can read.
  static ColorCue Of(const Image& picture, const Box& box);

  /// The mean difference, in levels.
  float DistanceTo(const ColorCue& other) const;
  void MoveToward(const ColorCue& other, float share);

  std::array<float, 12> levels{};
};

}  // namespace MxBase
