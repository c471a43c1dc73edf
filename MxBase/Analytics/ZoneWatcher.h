#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "MxBase/Analytics/Debouncer.h"
#include "MxBase/Analytics/Figures.h"
#include "MxBase/Core/Params.h"

namespace MxBase {

/// All durations are seconds. A threshold that is 0 is off.
struct ZoneRules {
  double minDuration = 0;
  double debounce = 0;
  double loitering = 0;
  int crowding = 0;
  double speedLimit = 0;
  /// Whether a visitor may or may not be eligible from one frame to the next.
  bool conditional = false;
};

struct Visitor {
  int64_t track = 0;
  std::string label;
  Box box;
  Point anchor;
  /// How far the anchor must be past an edge.
  float margin = 0;
  bool eligible = true;
  std::optional<Point> onGround;

  /// Set by the watcher, inside a zone.
  std::optional<float> speed;
};

/// Follows the visits of one source's tracks to some zones. A track is in at most one.
class ZoneWatcher {
 public:
  using Announce = std::function<void(const char* type, Params fields)>;

  struct Zone {
    std::string name;
    std::vector<Point> polygon;
    int64_t count = 0;
    int64_t entered = 0;
    Debouncer occupancy;
    bool crowded = false;
  };

  ZoneWatcher(std::vector<Zone> zones, const ZoneRules& rules) : zones_(std::move(zones)), rules_(rules) {}

  /// `ended` are the tracks that have gone for good.
  void Update(double time, Size picture, std::span<Visitor> visitors, std::span<const int64_t> ended,
              const Announce& announce);
  void EndAllVisits(const Announce& announce);

  std::vector<Zone>& Zones() { return zones_; }

 private:
  struct Visit {
    size_t zone = 0;
    std::string label;
    Box box;
    double since = 0;
    double lastSeen = 0;
    double eligibleSeconds = 0;
    bool entered = false;
    bool loitered = false;
    bool sped = false;
    /// On the ground, over the last second.
    std::deque<std::pair<double, Point>> path;
    double speedSum = 0;
    int64_t speedCount = 0;
  };
  using Visits = std::map<int64_t, Visit>;

  std::optional<size_t> ZoneOf(const Visitor& visitor, std::optional<size_t> current, Size picture) const;
  Visits::iterator Begin(double time, const Visitor& visitor, size_t zone, std::span<const Visitor> visitors);
  void Continue(double time, Visitor& visitor, Visit& visit, const Announce& announce);
  void MeasureSpeed(double time, Visitor& visitor, Visit& visit) const;
  void End(Visits::iterator visit, const Announce& announce);
  void ReportOccupancy(double time, const Announce& announce);
  Params FieldsOf(int64_t track, const Visit& visit) const;

  std::vector<Zone> zones_;
  ZoneRules rules_;
  Visits visits_;
};

}  // namespace MxBase
