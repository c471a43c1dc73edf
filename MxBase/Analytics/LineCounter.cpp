#include "MxBase/Analytics/LineCounter.h"

#include <cmath>
#include <utility>

#include "MxBase/Analytics/Figures.h"

namespace MxBase {

std::optional<LineCounter::Direction> LineCounter::Move(int64_t track, Point point, float margin) {
  Track& state = tracks_.try_emplace(track, Track{point}).first->second;
  const Point last = std::exchange(state.last, point);
  const float distance = SideDistance(from_, to_, point);
  if ((SideDistance(from_, to_, last) > 0) != (distance > 0)) {
    // Half a pixel of grace, for a box that stands on the picture's edge where the segment ends.
    const float toFrom = SideDistance(last, point, from_);
    const float toTo = SideDistance(last, point, to_);
    state.metSegment = toFrom * toTo <= 0 || std::min(std::abs(toFrom), std::abs(toTo)) < 0.5F;
  }
  if (std::abs(distance) <= margin) return std::nullopt;
  const int side = distance > 0 ? 1 : -1;
  if (std::exchange(state.side, side) != -side || !state.metSegment) return std::nullopt;
  return side > 0 ? Direction::In : Direction::Out;
}

}  // namespace MxBase
