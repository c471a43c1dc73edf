#include "MxBase/Analytics/Counting/LineCounter.h"

#include <cmath>
#include <utility>

#include "MxBase/Analytics/Counting/Figures.h"

namespace MxBase {

std::optional<LineCounter::Crossing> LineCounter::Move(int64_t track, double time, Point point, float margin) {
  Track& state = tracks_.try_emplace(track, Track{point, time}).first->second;
  const Point last = std::exchange(state.last, point);
  const double lastTime = std::exchange(state.lastTime, time);
  const float distance = SideDistance(from_, to_, point);
  if (const float before = SideDistance(from_, to_, last); (before > 0) != (distance > 0)) {
    // Half a pixel of grace, for a box that stands on the picture's edge where the segment ends.
    const float toFrom = SideDistance(last, point, from_);
    const float toTo = SideDistance(last, point, to_);
    state.metSegment.reset();
    if (toFrom * toTo <= 0 || std::min(std::abs(toFrom), std::abs(toTo)) < 0.5F)
      state.metSegment = std::lerp(lastTime, time, before / (before - distance));
  }
  if (std::abs(distance) <= margin) return std::nullopt;
  const int side = distance > 0 ? 1 : -1;
  if (std::exchange(state.side, side) != -side || !state.metSegment) return std::nullopt;
  return Crossing{side > 0 ? Direction::In : Direction::Out, *state.metSegment};
}

}  // namespace MxBase
