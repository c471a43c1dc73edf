#include <gtest/gtest.h>

#include <random>
#include <set>

#include "MxBase/Analytics/Assignment.h"
#include "MxBase/Analytics/Counting/Figures.h"
#include "MxBase/Analytics/Counting/LineCounter.h"
#include "MxBase/Analytics/Tracking/Tracker.h"

namespace MxBase {
namespace {

float BestSum(const std::vector<std::vector<Bid>>& bids, size_t row = 0, unsigned taken = 0) {
  if (row == bids.size()) return 0;
  float best = BestSum(bids, row + 1, taken);
  for (const Bid& bid : bids[row]) {
    if ((taken >> bid.column & 1U) == 0)
      best = std::max(best, bid.gain + BestSum(bids, row + 1, taken | 1U << bid.column));
  }
  return best;
}

TEST(Assignment, IsAsGoodAsTryingEverything) {
  std::mt19937 random(6);
  for (int round = 0; round < 500; ++round) {
    const auto columns = static_cast<int>(random() % 7);
    std::vector<std::vector<Bid>> bids(random() % 7);
    for (auto& row : bids) {
      for (int column = 0; column < columns; ++column) {
        if (random() % 3 != 0) row.push_back({column, static_cast<float>(1 + random() % 9)});
      }
    }
    const std::vector<int> chosen = Assign(bids, columns);
    std::set<int> taken;
    float sum = 0;
    for (size_t row = 0; row < bids.size(); ++row) {
      if (chosen[row] < 0) continue;
      ASSERT_TRUE(taken.insert(chosen[row]).second);
      sum += std::ranges::find(bids[row], chosen[row], &Bid::column)->gain;
    }
    ASSERT_EQ(sum, BestSum(bids)) << round;
  }
}

Sighting Walker(double x, const char* label = "person", float score = 0.9F) {
  return {{static_cast<float>(x), 100, static_cast<float>(x) + 40, 200}, score, label};
}

std::vector<int64_t> Step(Tracker& tracker, double time, std::vector<Sighting> sightings) {
  tracker.Update(time, 0.04, sightings);
  std::vector<int64_t> ids;
  ids.reserve(sightings.size());
  for (const Sighting& sighting : sightings) ids.push_back(sighting.track.value_or(0));
  return ids;
}

using Ids = std::vector<int64_t>;

TEST(Tracker, KeepsIdentitiesThroughUnevenGapsAsPathsCross) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    const auto noise = [&] { return static_cast<double>(random() % 5); };
    Tracker tracker({});
    for (int frame = 0; frame < 200; frame += frame < 10 ? 1 : 1 + static_cast<int>(random() % 8)) {
      const double time = frame / 25.0;
      const Ids ids = Step(tracker, time, {Walker(100 * time + noise()), Walker(800 - 100 * time + noise())});
      if (frame == 100) continue;  // They stand in one place.
      ASSERT_EQ(ids, (Ids{1, 2})) << seed << " at " << time;
    }
  }
}

TEST(Tracker, KeepsClassesApartUnlessAsked) {
  for (const bool across : {false, true}) {
    Tracker tracker({.acrossClasses = across});
    Step(tracker, 0, {Walker(0, "car")});
    EXPECT_EQ(Step(tracker, 0.04, {Walker(0, "truck")}), Ids{across ? 1 : 2});
  }
}

TEST(Tracker, ADoubtfulObjectMustMoveAndAWeakOneOnlyContinues) {
  Tracker tracker({});
  Ids ids;
  for (int frame = 0; frame < 50; ++frame) {
    ids = Step(tracker, frame / 25.0,
               {Walker(0, "person", 0.6F), Walker(200 + 3 * frame, "person", 0.6F),
                Walker(600 + 3 * frame, "person", 0.2F), Walker(1000, "person", frame == 0 ? 0.9F : 0.2F)});
  }
  EXPECT_EQ(ids, (Ids{0, 2, 0, 1}));
}

// Two people meet behind something, and each turns back. Motion alone would swap them.
TEST(Tracker, LooksCarryAnIdentityThroughAnOcclusion) {
  const std::array<std::vector<float>, 2> embeddings{{{1, 0}, {0, 1}}};
  for (const int cue : {0, 1, 2}) {
    Tracker tracker({});
    Ids ids;
    for (int frame = 0; frame <= 75; frame += frame == 50 ? 25 : 1) {
      const double apart = 125 - 2.0 * std::min(frame, 125 - frame);
      std::vector sightings{Walker(300 - apart), Walker(300 + apart)};
      for (size_t i = 0; i < 2; ++i) {
        if (cue == 1) sightings[i].color.emplace().levels.fill(static_cast<float>(40 + 80 * i));
        if (cue == 2) sightings[i].embedding = embeddings[i];
      }
      ids = Step(tracker, frame / 25.0, sightings);
    }
    EXPECT_EQ(ids, cue == 0 ? (Ids{2, 1}) : (Ids{1, 2})) << cue;
  }
}

TEST(Tracker, EndsEveryTrackOnceAndHoldsFew) {
  Tracker tracker({});
  std::mt19937 random(1);
  std::set<int64_t> open;
  for (int frame = 0; frame < 5000; ++frame) {
    std::vector sightings{Walker(static_cast<double>(random() % 1'000'000)), Sighting{{5, 5, 5, 5}, 1}};
    for (const int64_t id : tracker.Update(frame / 25.0, 0.04, sightings)) ASSERT_EQ(open.erase(id), 1U);
    open.insert(sightings[0].track.value());
    ASSERT_LE(tracker.TrackCount(), 77U);
  }
  EXPECT_EQ(tracker.Clear().size(), open.size());
}

TEST(ColorCue, IsTheSameInAnyFormat) {
  std::vector<uint8_t> bgr;
  for (int i = 0; i < 64; ++i) bgr.insert(bgr.end(), {200, 50, 100});
  std::vector<uint8_t> yuv(64, 82);
  yuv.resize(80, 195);
  yuv.resize(96, 141);
  const Box pastTheEdge{-4, -4, 20, 20};
  const ColorCue cue = ColorCue::Of(Image::Borrow(bgr.data(), {{8, 8}, PixelFormat::Bgr}), pastTheEdge);
  EXPECT_LT(cue.DistanceTo(ColorCue::Of(Image::Borrow(yuv.data(), {{8, 8}, PixelFormat::I420}), pastTheEdge)), 2);
  EXPECT_GT(cue.DistanceTo(ColorCue::Of(Image::Borrow(bgr.data(), {{8, 8}, PixelFormat::Rgb}), pastTheEdge)), 60);
}

// However a track wanders across an endless line, its crossings alternate and add up to where it ended.
TEST(LineCounter, CountsMatchTheSidesOfAnyWalk) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    LineCounter counter({0, -1e4}, {0, 1e4});
    Point point{20, 0};
    int inside = 0;
    for (int step = 0; step < 300; ++step) {
      if (const auto crossing = counter.Move(1, point, 10)) inside += crossing == LineCounter::Direction::In ? 1 : -1;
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

}  // namespace
}  // namespace MxBase
