#pragma once

#include <optional>
#include <vector>

#include "MxBase/Core/Geometry.h"

namespace MxBase {

/// Finds room for captions, so that none covers another or leaves the picture.
class CaptionPlaces {
 public:
  explicit CaptionPlaces(Size picture) : picture_(picture) {}

  /// The free place nearest to `wanted`, on even pixels, which is then taken. Nothing if there is none within reach.
  std::optional<Rect> Take(const Rect& wanted, int reach);

 private:
  Size picture_;
  std::vector<Rect> taken_;
};

}  // namespace MxBase
