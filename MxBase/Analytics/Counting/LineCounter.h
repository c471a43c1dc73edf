#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "MxBase/Core/Geometry.h"

namespace MxBase {

/// Tells when a track has crossed a segment. A track is on a side only once it is a margin away from the line, so
/// jitter counts nothing; and it has crossed only if the place where it last met the line lies within the segment.
class LineCounter {
 public:
  enum class Direction { In, Out };
  struct Crossing {
    Direction direction;
    /// When it met the line.
    double time = 0;
  };

  LineCounter(Point from, Point to) : from_(from), to_(to) {}

  std::optional<Crossing> Move(int64_t track, double time, Point point, float margin);
  void Forget(int64_t track) { tracks_.erase(track); }

 private:
  struct Track {
    Point last;
    double lastTime = 0;
    int side = 0;
    /// When it last met the line, if that was within the segment.
    std::optional<double> metSegment{};
  };

  Point from_;
  Point to_;
  std::unordered_map<int64_t, Track> tracks_;
};

}  // namespace MxBase
