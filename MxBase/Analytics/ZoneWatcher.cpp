#include "MxBase/Analytics/ZoneWatcher.h"

#include <algorithm>
#include <cmath>

namespace MxBase {
namespace {

constexpr double kRounding = 1e-6;

double Hundredths(double value) {
  return std::round(value * 100) / 100;
}

}  // namespace

void ZoneWatcher::Update(double time, Size picture, std::span<Visitor> visitors, std::span<const int64_t> ended,
                         const Announce& announce) {
  for (Visitor& visitor : visitors) {
    auto visit = visits_.find(visitor.track);
    const std::optional<size_t> before = visit != visits_.end() ? std::optional(visit->second.zone) : std::nullopt;
    const std::optional<size_t> zone = ZoneOf(visitor, before, picture);
    if (before && zone != before) {
      visit->second.lastSeen = time;
      End(visit, announce);
    }
    if (zone && zone != before) visit = Begin(time, visitor, *zone, visitors);
    if (zone) Continue(time, visitor, visit->second, announce);
  }
  for (const int64_t track : ended) {
    if (const auto visit = visits_.find(track); visit != visits_.end()) End(visit, announce);
  }
  ReportOccupancy(time, announce);
}

void ZoneWatcher::EndAllVisits(const Announce& announce) {
  while (!visits_.empty()) End(visits_.begin(), announce);
}

// It stays until it is a margin outside, and enters the zone in which it is deepest, by at least a margin. A car
// across two bays is deep in neither, but must take one.
std::optional<size_t> ZoneWatcher::ZoneOf(const Visitor& visitor, std::optional<size_t> current, Size picture) const {
  const auto marginOf = [&](size_t zone) { return std::min(visitor.margin, Breadth(zones_[zone].polygon) / 2); };
  if (current && Depth(zones_[*current].polygon, visitor.anchor, picture) >= -marginOf(*current)) return current;
  size_t deepest = 0;
  float first = -INFINITY;
  float second = -INFINITY;
  for (size_t zone = 0; zone < zones_.size(); ++zone) {
    const float depth = Depth(zones_[zone].polygon, visitor.anchor, picture);
    second = std::max(second, std::min(first, depth));
    if (depth > first) deepest = zone;
    first = std::max(first, depth);
  }
  const float margin = marginOf(deepest);
  const bool straddles = first >= 0 && second > -first - margin / 2;
  return first > margin || straddles ? std::optional(deepest) : std::nullopt;
}

// A new track in the place of one that is out of sight is the same visitor under another number.
ZoneWatcher::Visits::iterator ZoneWatcher::Begin(double time, const Visitor& visitor, size_t zone,
                                                 std::span<const Visitor> visitors) {
  const auto predecessor = std::ranges::find_if(visits_, [&](const Visits::value_type& other) {
    return other.second.zone == zone && IntersectionOverUnion(other.second.box, visitor.box) > 0.5F &&
           std::ranges::count(visitors, other.first, &Visitor::track) == 0;
  });
  if (predecessor == visits_.end())
    return visits_.emplace(visitor.track, Visit{.zone = zone, .since = time, .lastSeen = time}).first;
  auto node = visits_.extract(predecessor);
  node.key() = visitor.track;
  return visits_.insert(std::move(node)).position;
}

void ZoneWatcher::Continue(double time, Visitor& visitor, Visit& visit, const Announce& announce) {
  // A helmet that is found in one frame of three excuses its wearer, and one false helmet does not start the wait over.
  // Of a time out of sight, little is known.
  constexpr double kForgiveness = 2;
  constexpr double kLongestStep = 1;
  const double step = rules_.conditional ? std::min(time - visit.lastSeen, kLongestStep) : time - visit.lastSeen;
  visit.eligibleSeconds = std::max(0.0, visit.eligibleSeconds + (visitor.eligible ? step : -kForgiveness * step));
  visit.label = visitor.label;
  visit.box = visitor.box;
  visit.lastSeen = time;
  MeasureSpeed(time, visitor, visit);

  if (!visit.entered && visitor.eligible && visit.eligibleSeconds + kRounding >= rules_.minDuration) {
    visit.entered = true;
    ++zones_[visit.zone].count;
    ++zones_[visit.zone].entered;
    announce("zone_entered", FieldsOf(visitor.track, visit));
  }
  if (!visit.entered) return;
  if (rules_.loitering > 0 && time - visit.since + kRounding >= rules_.loitering &&
      !std::exchange(visit.loitered, true)) {
    announce("loitering", FieldsOf(visitor.track, visit));
  }
  if (rules_.speedLimit > 0 && visitor.speed > rules_.speedLimit && !std::exchange(visit.sped, true)) {
    Params fields = FieldsOf(visitor.track, visit);
    fields.Set("speed", Hundredths(*visitor.speed));
    announce("speeding", std::move(fields));
  }
}

// Over a second, because the step from one frame to the next is mostly noise.
void ZoneWatcher::MeasureSpeed(double time, Visitor& visitor, Visit& visit) const {
  constexpr double kLongestSpan = 1;
  constexpr double kShortestSpan = 0.4;
  constexpr size_t kMostPoints = 256;
  if (!visitor.onGround) return;
  auto& path = visit.path;
  path.emplace_back(time, *visitor.onGround);
  while (path.size() > 2 && (time - path[1].first >= kLongestSpan || path.size() > kMostPoints)) path.pop_front();
  if (time - path.front().first + kRounding < kShortestSpan) return;
  visitor.speed = Distance(path.front().second, path.back().second) / (time - path.front().first);
  visit.speedSum += *visitor.speed;
  ++visit.speedCount;
}

void ZoneWatcher::End(Visits::iterator visit, const Announce& announce) {
  const auto& [track, facts] = *visit;
  if (facts.entered) {
    --zones_[facts.zone].count;
    Params fields = FieldsOf(track, facts);
    if (facts.speedCount > 0) fields.Set("speed", Hundredths(facts.speedSum / static_cast<double>(facts.speedCount)));
    announce("zone_left", std::move(fields));
  }
  visits_.erase(visit);
}

void ZoneWatcher::ReportOccupancy(double time, const Announce& announce) {
  for (Zone& zone : zones_) {
    if (!zone.occupancy.Update(time, zone.count, rules_.debounce)) continue;
    const int64_t count = zone.occupancy.Settled();
    announce("occupancy_changed", {{"name", zone.name}, {"count", count}, {"occupied", count > 0}});
    const bool crowded = rules_.crowding > 0 && count >= rules_.crowding;
    if (std::exchange(zone.crowded, crowded) != crowded)
      announce(crowded ? "crowding" : "crowding_ended", {{"name", zone.name}, {"count", count}});
  }
}

Params ZoneWatcher::FieldsOf(int64_t track, const Visit& visit) const {
  return {{"name", zones_[visit.zone].name},
          {"track", track},
          {"label", visit.label},
          {"dwell", Hundredths(visit.lastSeen - visit.since)}};
}

}  // namespace MxBase
