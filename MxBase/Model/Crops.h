#pragma once

#include <optional>
#include <span>
#include <vector>

#include "MxBase/Core/Mapping.h"
#include "MxBase/Core/Object.h"
#include "MxBase/Core/Params.h"
#include "MxBase/Runtime/Image.h"
#include "MxBase/Runtime/Stream.h"

namespace MxBase {

/// Many parts of one picture as a model's inputs.
struct Crops {
  Tensor batch;
  /// For each: where a point of the picture lies in it, and what it shows of the picture, which may be nothing.
  std::vector<Mapping> toInput;
  std::vector<Box> shown;
};

/// Each queues one launch. `preprocessing` has the keys of PreprocessingSchema.
Crops CutBoxes(const Image& picture, std::span<const Box> boxes, const Params& preprocessing, Stream& stream);
Crops CutAligned(const Image& picture, std::span<const Mapping> toInput, const Params& preprocessing, Stream& stream);

/// Stands each box upright.
Crops CutTurned(const Image& picture, std::span<const Corners> boxes, const Params& preprocessing, Stream& stream);

/// Where a model wants an object's keypoints in its input: the card's `landmarks`, or else those usual for faces.
std::vector<Point> LandmarksOf(const Params& preprocessing);
/// The turn, scale and shift that take the points nearest to their targets. Nothing if all lie on one spot.
std::optional<Mapping> Alignment(std::span<const Point> points, std::span<const Point> targets);

}  // namespace MxBase
