#include <gtest/gtest.h>

#include <random>

#include "MxBase/Analytics/Counting/Figures.h"
#include "MxBase/Analytics/Counting/LineCounter.h"
#include "MxBase/Analytics/Counting/Occupancy.h"

namespace MxBase {
namespace {

// However a track wanders across an endless line, its crossings alternate and add up to where it ended.
TEST(LineCounter, CountsMatchTheSidesOfAnyWalk) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    LineCounter counter({0, -1e4}, {0, 1e4});
    Point point{20, 0};
    int inside = 0;
    for (int step = 0; step < 300; ++step) {
      if (const auto crossing = counter.Move(1, step, point, 10))
        inside += crossing->direction == LineCounter::Direction::In ? 1 : -1;
      ASSERT_TRUE(point.x < -10 ? inside == 1 : point.x > 10 ? inside == 0 : inside == 0 || inside == 1);
      point = {point.x + static_cast<float>(random() % 21) - 10, point.y + static_cast<float>(random() % 21) - 10};
    }
  }
}

TEST(GroundPlane, UndoesPerspective) {
  const auto seen = [](Point ground) {
    return Point{500 + 800 * ground.x / (ground.y + 10), 100 + 4000 / (ground.y + 10)};
  };
  std::vector<Point> ground{{-3, 0}, {4, 1}, {3, 20}, {-2, 25}};
  for (int order = 0; order < 2; ++order, std::ranges::reverse(ground)) {
    const GroundPlane plane(std::vector{seen(ground[0]), seen(ground[1]), seen(ground[2]), seen(ground[3])}, ground);
    for (const Point point : {Point{0, 5}, {-6, 40}, {8, -2}})
      EXPECT_LT(Distance(plane(seen(point)).value(), point), 0.01);
    EXPECT_FALSE(plane({500, 50})) << "above the horizon";
  }
}

TEST(LineCounter, ACrossingHasTheTimeAtWhichItMetTheLine) {
  LineCounter counter({0, -100}, {0, 100});
  EXPECT_FALSE(counter.Move(1, 10, {30, 0}, 20));
  EXPECT_FALSE(counter.Move(1, 11, {-10, 0}, 20));
  EXPECT_DOUBLE_EQ(counter.Move(1, 15, {-30, 0}, 20).value().time, 10.75);
}

using Changes = std::vector<std::pair<double, int64_t>>;

Changes Update(Occupancy& occupancy, double now, const std::vector<Occupancy::Presence>& ongoing, double debounce) {
  Changes changes;
  for (const auto [time, count] : occupancy.Update(now, ongoing, debounce)) changes.emplace_back(time, count);
  return changes;
}

TEST(Occupancy, WhoIsOutOfSightNeitherRaisesNorLowersIt) {
  Occupancy occupancy;
  EXPECT_EQ(Update(occupancy, 2, {{0, 2}}, 2), (Changes{{2, 1}}));
  EXPECT_EQ(Update(occupancy, 9, {{0, 3}}, 2), Changes());
  EXPECT_EQ(Update(occupancy, 20, {{0, 3}, {10, 20}}, 2), Changes());
  EXPECT_EQ(Update(occupancy, 21, {{0, 21}, {10, 21}}, 2), (Changes{{12, 2}})) << "it was there all along";
  occupancy.NoteOver({0, 21});
  EXPECT_EQ(Update(occupancy, 30, {{10, 30}}, 2), (Changes{{23, 1}}));
  EXPECT_EQ(Update(occupancy, 300, {{10, 40}}, 2), Changes());
  occupancy.NoteOver({10, 40});
  EXPECT_EQ(Update(occupancy, 301, {}, 2), (Changes{{42, 0}})) << "however long it was waited for";
}

TEST(Occupancy, GivesTheSameChangesHoweverLateItHears) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    const double debounce = seed % 4;
    std::vector<Occupancy::Presence> visits(8);
    for (auto& [from, to] : visits) {
      from = static_cast<double>(random() % 30) + 0.5;
      to = from + 1 + static_cast<double>(random() % 12);
    }
    Occupancy prompt;
    Changes changes;
    for (int now = 0; now <= 50; ++now) {
      std::vector<Occupancy::Presence> ongoing;
      for (const auto& [from, to] : visits) {
        if (from < now && now < to) ongoing.push_back({from, static_cast<double>(now)});
        if (now == to + 0.5) prompt.NoteOver({from, to});
      }
      std::ranges::copy(Update(prompt, now, ongoing, debounce), std::back_inserter(changes));
    }
    Occupancy late;
    for (const Occupancy::Presence& visit : visits) late.NoteOver(visit);
    ASSERT_EQ(Update(late, 50, {}, debounce), changes) << seed;
    ASSERT_EQ(changes.at(changes.size() - 1).second, 0);
  }
}

}  // namespace
}  // namespace MxBase
