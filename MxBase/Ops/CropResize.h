#pragma once

#include <optional>

#include "MxBase/Ops/PixelChainBuilder.h"

namespace MxBase {

/// What crop_resize or crop_warp does to each box, but for where it lies and how it is sampled.
PixelChain CropChainOf(const OpProblem& problem);

/// How crop_resize takes a box of the picture to a crop.
class CropFit {
 public:
  CropFit(const Params& attributes, Size picture);

  /// `from` is the whole pixels of the box that lie in the picture, and has no width if there are none.
  Placement Place(const Box& box) const;

 private:
  Size picture_;
  Size output_;
  Interpolation interpolation_;
  std::optional<Letterbox> letterbox_;
};

/// crop_resize and crop_warp, which share convert_color's attributes.
std::vector<Operator> CropOperators(const Schema& convertColor);

}  // namespace MxBase
