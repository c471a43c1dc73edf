#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "MxBase/Analytics/Tracking/ColorCue.h"
#include "MxBase/Analytics/Waypoint.h"

namespace MxBase {

/// What the tracker has made of a sighting that belongs to a confirmed track.
struct Identity {
  int64_t track = 0;
  /// Smoothed.
  Box box;
  /// By the vote of all its sightings.
  std::string label;
  int classId = 0;
  TrackNews news;
};

/// One box of a detector.
struct Sighting {
  Box box;
  float score = 0;
  std::string_view label;
  int classId = 0;
  std::optional<ColorCue> color;
  std::span<const float> embedding;
  std::string_view detector;

  // Set by the tracker.
  std::optional<Identity> identity;
  /// The position of the surer sighting that shows the same object under another label.
  std::optional<size_t> doubleOf;
};

/// One length for a box, by which distances are measured.
inline float SizeOf(const Box& box) {
  return std::sqrt(box.Area());
}

}  // namespace MxBase
