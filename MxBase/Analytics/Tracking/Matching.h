#pragma once

#include <span>
#include <vector>

#include "MxBase/Analytics/BoxIndex.h"
#include "MxBase/Analytics/Tracking/Track.h"

namespace MxBase {

/// A frame's sightings, with what has been worked out about each.
struct Look {
  double time = 0;
  std::span<Sighting> sightings;
  std::vector<Cut> cuts;
  /// See OverlapOf and Backdrop::Contrast.
  std::vector<float> overlaps;
  std::vector<std::optional<float>> contrasts;
  /// Of the sightings' centers. Doubles and empty boxes are left out.
  BoxIndex centers;
};

/// For each track, the position of the sighting that continues it, or -1.
std::vector<int> Match(std::span<const Track> tracks, Look& look, float highScore);

}  // namespace MxBase
