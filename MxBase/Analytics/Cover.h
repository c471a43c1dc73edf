#pragma once

#include <span>
#include <vector>

#include "MxBase/Core/Geometry.h"

namespace MxBase {

/// For how long before an object is found its place is hidden.
inline constexpr double kCoverSecondsAhead = 0.5;

/// What a detector found in another frame, and how many seconds before or after the one to be hidden.
struct Glimpse {
  double apart = 0;
  std::span<const Box> boxes;
};

/// The places of those whom the other frames show and `found` lacks, widened by how far they may have gone. `glimpses`
/// lead away from the frame, in one direction.
std::vector<Box> CoverOfMissed(std::span<const Box> found, std::span<const Glimpse> glimpses);

}  // namespace MxBase
