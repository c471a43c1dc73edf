#include "MxBase/Analytics/Counting/ZoneWatcher.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <random>

namespace MxBase {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr float kMargin = 12;
constexpr float kPixelsPerMeter = 40;

// Everyone moves along one row of the picture.
struct Sighting {
  int64_t track = 0;
  double x = 0;
  bool eligible = true;
  std::string label = "person";
};
using Sightings = std::vector<Sighting>;

// The zones "yard", from x = 200 to 600, and "shed", from there to 800, at eight frames a second.
class Site {
 public:
  struct Event {
    std::string type;
    double time = 0;
    Params fields;
  };

  explicit Site(const ZoneRules& rules = {}) : watcher_({Strip("yard", 200, 600), Strip("shed", 600, 800)}, rules) {}

  void Frame(const Sightings& sightings, const std::vector<int64_t>& ended = {}) {
    std::vector<Visitor> visitors;
    for (const auto& [track, place, eligible, label] : sightings) {
      const auto x = static_cast<float>(place);
      const Visitor::Step step{time_, {x - 20, 400, x + 20, 500}, {x, 500}, kMargin, Point{x / kPixelsPerMeter, 0}};
      visitors.push_back({track, label, {step}, eligible});
    }
    watcher_.Update(time_, {1000, 1000}, visitors, ended, Announcer());
    time_ += 0.125;
  }

  // The last frame is the one at `end`.
  void Until(double end, const std::function<Sightings(double)>& sightingsAt) {
    while (time_ <= end) Frame(sightingsAt(time_));
  }
  void Until(double end, const Sightings& sightings) {
    while (time_ <= end) Frame(sightings);
  }
  void End() { watcher_.EndAllVisits(time_, Announcer()); }

  const ZoneWatcher::Zone& Zone(size_t index = 0) { return watcher_.Zones().at(index); }
  const std::vector<Event>& Events() const { return events_; }

  // The events of visits, as "TYPE ZONE #TRACK at TIME after DWELL".
  std::vector<std::string> Visits() const {
    std::vector<std::string> lines;
    for (const auto& [type, time, fields] : events_) {
      if (!fields.Has("track")) continue;
      lines.push_back(fmt::format("{} {} #{} at {:.4g} after {}", type, fields.Text("name"), fields.Int("track"), time,
                                  fields.Number("dwell")));
    }
    return lines;
  }

  // The other events, as "TYPE COUNT at TIME".
  std::vector<std::string> Counts() const {
    std::vector<std::string> lines;
    for (const auto& [type, time, fields] : events_) {
      if (fields.Has("count")) lines.push_back(fmt::format("{} {} at {:.4g}", type, fields.Int("count"), time));
    }
    return lines;
  }

 private:
  static ZoneWatcher::Zone Strip(const std::string& name, float left, float right) {
    return {name, {{left, 200}, {right, 200}, {right, 800}, {left, 800}}};
  }

  ZoneWatcher::Announce Announcer() {
    return [this](const char* type, double time, Params fields) { events_.push_back({type, time, std::move(fields)}); };
  }

  ZoneWatcher watcher_;
  double time_ = 0;
  std::vector<Event> events_;
};

// At 2 m/s. It meets the edges between frames: at 1.3, 6.3 and 8.8 s.
Sightings Walker(double time) {
  return {{1, 96 + 80 * time}};
}

TEST(ZoneWatcher, AVisitLastsFromEdgeToEdge) {
  Site site;
  site.Until(10, Walker);
  EXPECT_THAT(site.Visits(), ElementsAre("zone_entered yard #1 at 1.3 after 0", "zone_left yard #1 at 6.3 after 5",
                                         "zone_entered shed #1 at 6.3 after 0", "zone_left shed #1 at 8.8 after 2.5"));
}

TEST(ZoneWatcher, AlertsComeOnceAVisitAndNotForAShortOne) {
  Site site({.minDuration = 3, .loitering = 4});
  site.Until(10, Walker);
  EXPECT_THAT(site.Visits(), ElementsAre("zone_entered yard #1 at 4.3 after 3", "loitering yard #1 at 5.3 after 4",
                                         "zone_left yard #1 at 6.3 after 5"));
  EXPECT_EQ(site.Zone(1).entered, 0);

  for (const double limit : {1.9, 2.1}) {
    Site road({.speedLimit = limit});
    road.Until(6, Walker);
    std::vector<double> speeds;
    for (const auto& [type, time, fields] : road.Events()) {
      if (type == "speeding") speeds.push_back(fields.Number("speed"));
    }
    EXPECT_EQ(speeds, std::vector<double>(limit < 2 ? 1 : 0, 2)) << limit;
  }
}

TEST(ZoneWatcher, WithinTheMarginOnlyStayingEnters) {
  Site site;
  for (int frame = 0; frame < 40; ++frame) site.Frame({{1, frame % 2 == 0 ? 189.0 : 211.0}});
  site.Until(10, Sightings{{1, 203}});
  EXPECT_EQ(site.Zone().entered, 0) << "neither jitter counts, nor less than a third of the margin";
  site.Until(11.25, Sightings{{1, 205}});
  EXPECT_EQ(site.Zone().entered, 0);
  site.Until(11.75, Sightings{{1, 205}});
  EXPECT_EQ(site.Zone().entered, 1);
}

TEST(ZoneWatcher, ATrackOfTwoFramesEntersNothing) {
  for (const int frames : {2, 3}) {
    Site site;
    site.Frame({});
    for (int frame = 0; frame < frames; ++frame) site.Frame({{1, 400}});
    site.Frame({}, {1});
    EXPECT_EQ(site.Zone().entered, frames == 2 ? 0 : 1) << frames;
  }
}

TEST(ZoneWatcher, AHiddenVisitorCountsUntilItsTrackEndsAndLeftWhenLastSeen) {
  Site site;
  site.Until(2, Sightings{{1, 400}});
  site.Until(9, Sightings{});
  EXPECT_EQ(site.Zone().count, 1);
  site.Frame({}, {1});
  EXPECT_EQ(site.Zone().count, 0);
  EXPECT_THAT(site.Visits(), ElementsAre("zone_entered yard #1 at 0 after 0", "zone_left yard #1 at 2 after 2"));
}

TEST(ZoneWatcher, ANewTrackOfTheSameLabelTakesOverAVisitInItsPlace) {
  const auto enteredWith = [](const Sighting& newcomer) {
    Site site;
    site.Until(2, Sightings{{1, 400}});
    site.Until(4, Sightings{});
    site.Until(6, Sightings{newcomer});
    return site.Zone().entered;
  };
  EXPECT_EQ(enteredWith({2, 405}), 1);
  EXPECT_EQ(enteredWith({2, 500}), 2);
  EXPECT_EQ(enteredWith({.track = 2, .x = 405, .label = "dog"}), 2);
}

TEST(ZoneWatcher, OnlyAShortTimeOutOfSightCountsTowardLoitering) {
  const auto visitsIfBackAt = [](double back) {
    Site site({.loitering = 6});
    site.Until(12, [&](double time) { return time <= 1 || time >= back ? Sightings{{1, 400}} : Sightings{}; });
    return site.Visits();
  };
  EXPECT_THAT(visitsIfBackAt(3), ElementsAre(testing::_, "loitering yard #1 at 6 after 6"));
  EXPECT_THAT(visitsIfBackAt(5), ElementsAre(testing::_, "loitering yard #1 at 10 after 10"));
}

TEST(ZoneWatcher, AHelmetTakesTwiceItsTimeOffTheWait) {
  Site worn({.minDuration = 2, .conditional = true});
  for (int frame = 0; frame < 240; ++frame) worn.Frame({{1, 400, frame % 3 != 0}});
  EXPECT_THAT(worn.Visits(), IsEmpty());

  // One false helmet costs its own frame and two more.
  Site bare({.minDuration = 2, .conditional = true});
  bare.Until(4, [](double time) { return Sightings{{1, 400, time != 1}}; });
  EXPECT_THAT(bare.Visits(), ElementsAre("zone_entered yard #1 at 2.375 after 2.38"));
}

TEST(ZoneWatcher, CrowdingFollowsTheCountsThatLast) {
  Site site({.debounce = 1, .crowding = 2});
  site.Until(1.875, Sightings{{1, 300}});
  site.Until(2.5, Sightings{{1, 300}, {2, 500}});  // For half a second only.
  site.Frame({{1, 300}}, {2});
  site.Until(3.875, Sightings{{1, 300}});
  site.Until(7, Sightings{{1, 300}, {3, 500}});
  site.Frame({{1, 300}}, {3});
  site.Until(10, Sightings{{1, 300}});
  site.End();
  EXPECT_THAT(site.Counts(), ElementsAre("occupancy_changed 1 at 1", "occupancy_changed 2 at 5", "crowding 2 at 5",
                                         "occupancy_changed 1 at 8", "crowding_ended 1 at 8"));
  EXPECT_THAT(site.Visits(), testing::Contains("zone_left yard #1 at 10 after 10"));
}

// Within the margin of an edge, either side will do.
bool MayBeIn(const std::string& zone, double x) {
  if (zone == "yard") return x >= 200 - kMargin && x <= 600 + kMargin;
  if (zone == "shed") return x >= 600 - kMargin && x <= 800 + kMargin;
  return x <= 200 + kMargin || x >= 800 - kMargin || std::abs(x - 600) <= kMargin;
}

TEST(ZoneWatcher, EventsAndTotalsMatchThePlacesOfAnyWalks) {
  int64_t allVisits = 0;
  for (unsigned seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Site site;
    Sightings walkers{{0, 200}, {1, 600}, {2, 800}};
    std::array<std::string, 3> inZone;
    std::array<double, 3> latest{};
    int64_t visits = 0;
    size_t heard = 0;
    const auto listen = [&] {
      for (; heard < site.Events().size(); ++heard) {
        const auto& [type, time, fields] = site.Events()[heard];
        if (!fields.Has("track")) continue;
        const int track = fields.Int("track");
        const bool enters = type == "zone_entered";
        const std::string& zone = fields.Text("name");
        ASSERT_EQ(std::exchange(inZone.at(track), enters ? zone : ""), enters ? "" : zone);
        ASSERT_LE(std::exchange(latest.at(track), time), time + 1e-6);
        visits += enters ? 1 : 0;
      }
    };
    for (int frame = 0; frame < 200; ++frame) {
      for (Sighting& walker : walkers) walker.x += static_cast<double>(random() % 41) - 20;
      site.Frame(walkers);
      ASSERT_NO_FATAL_FAILURE(listen());
      for (const Sighting& walker : walkers) ASSERT_TRUE(MayBeIn(inZone.at(walker.track), walker.x)) << frame;
      for (const size_t zone : {0, 1})
        ASSERT_EQ(site.Zone(zone).count, std::ranges::count(inZone, site.Zone(zone).name));
    }
    site.End();
    ASSERT_NO_FATAL_FAILURE(listen());
    ASSERT_THAT(inZone, testing::Each(IsEmpty()));
    ASSERT_EQ(site.Zone(0).entered + site.Zone(1).entered, visits);
    allVisits += visits;
  }
  EXPECT_GT(allVisits, 200) << "the walks must cross edges";
}

}  // namespace
}  // namespace MxBase
