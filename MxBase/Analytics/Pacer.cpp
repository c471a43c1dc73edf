#include "MxBase/Analytics/Pacer.h"

namespace MxBase {
namespace {

constexpr double kShortestWait = 0.1;
constexpr double kWaitForNewMotion = 0.15;
// Someone may enter behind a known object, and must still be seen within 0.3 s.
constexpr double kLongestWait = 0.25;

}  // namespace

double Pacer::Wait(const std::optional<std::vector<Box>>& moved, const TrackerOutlook& outlook) const {
  if (moved && moved->empty()) return std::max(kLongestRest, interval_.value_or(0));
  if (interval_) return *interval_;
  const auto isKnown = [&](const Box& part) {
    return std::ranges::any_of(outlook.places, [&](const Box& place) { return Intersection(part, place).Area() > 0; });
  };
  const bool allKnown = moved && std::ranges::all_of(*moved, isKnown);
  return std::clamp(outlook.seconds, kShortestWait, allKnown ? kLongestWait : kWaitForNewMotion);
}

// The frame nearest to the due time is the one.
bool Pacer::HasWaited(double seconds, double time, double step) const {
  return !lastLook_ || time + step / 2 >= *lastLook_ + seconds;
}

bool Pacer::MayLook(double time, double step) const {
  return HasWaited(interval_.value_or(kShortestWait), time, step);
}

bool Pacer::Looks(double time, double step, const std::optional<std::vector<Box>>& moved,
                  const TrackerOutlook& outlook) {
  if (!HasWaited(Wait(moved, outlook), time, step)) return false;
  lastLook_ = time;
  return true;
}

}  // namespace MxBase
