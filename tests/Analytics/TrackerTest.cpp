#include "MxBase/Analytics/Tracking/Tracker.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace MxBase {
namespace {

constexpr Size kPicture{1280, 720};

Sighting Walker(double x, const char* label = "person", float score = 0.9F) {
  return {{static_cast<float>(x), 100, static_cast<float>(x) + 40, 200}, score, label};
}

std::vector<int64_t> Step(Tracker& tracker, double time, std::vector<Sighting> sightings,
                          std::span<const uint8_t> samples = {}) {
  tracker.Update({time, 0.04, kPicture, samples}, sightings);
  std::vector<int64_t> ids;
  ids.reserve(sightings.size());
  for (const Sighting& sighting : sightings) ids.push_back(sighting.identity ? sighting.identity->track : 0);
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
      const Ids ids = Step(tracker, time, {Walker(50 + 100 * time + noise()), Walker(850 - 100 * time + noise())});
      if (frame == 100) continue;  // They stand in one place.
      ASSERT_EQ(ids, (Ids{1, 2})) << seed << " at " << time;
    }
  }
}

TEST(Tracker, ALabelIsAVoteAndDoublesTakePart) {
  Tracker tracker({});
  Step(tracker, 0, {Walker(100, "truck")});
  std::vector sightings{Walker(102, "truck", 0.3F), Walker(100, "car", 0.8F), Walker(106, "person", 0.7F)};
  tracker.Update({0.04, 0.04, kPicture}, sightings);
  EXPECT_EQ(sightings[0].doubleOf, 1U);
  EXPECT_EQ(sightings[1].identity.value().label, "truck");
  EXPECT_TRUE(sightings[1].identity->news.labelInDoubt);
  EXPECT_FALSE(sightings[2].doubleOf) << "it may be the driver";
  for (int frame = 2; frame < 12; ++frame) {
    sightings = {Walker(100, "car")};
    tracker.Update({frame / 25.0, 0.04, kPicture}, sightings);
  }
  EXPECT_EQ(sightings[0].identity.value().track, 1);
  EXPECT_EQ(sightings[0].identity->label, "car");
  EXPECT_FALSE(sightings[0].identity->news.labelInDoubt);
}

TEST(Tracker, ACloseVoteDoesNotSwingForEver) {
  Tracker tracker({});
  std::set<std::string> lateLabels;
  for (int frame = 0; frame < 500; ++frame) {
    std::vector sightings{Walker(100, (frame + 2) / 4 % 2 == 0 ? "car" : "truck")};
    tracker.Update({frame / 10.0, 0.1, kPicture}, sightings);
    if (frame > 40) lateLabels.insert(sightings[0].identity.value().label);
  }
  EXPECT_EQ(lateLabels.size(), 1U);
}

TEST(Tracker, TheBoxesOfTwoDetectorsStayApart) {
  Tracker tracker({});
  std::vector sightings{Walker(100, "car"), Walker(100, "taxi")};
  sightings[1].detector = "another";
  EXPECT_EQ(Step(tracker, 0, sightings), (Ids{1, 2}));
}

TEST(Tracker, ADoubtfulObjectMustMoveAndAFaintOneOnlyContinues) {
  Tracker tracker({});
  Ids ids;
  for (int frame = 0; frame < 50; ++frame) {
    ids = Step(tracker, frame / 25.0,
               {Walker(50, "person", 0.45F), Walker(200 + 3 * frame, "person", 0.45F),
                Walker(600 + 3 * frame, "person", 0.2F), Walker(1000, "person", frame == 0 ? 0.9F : 0.2F)});
  }
  EXPECT_EQ(ids, (Ids{0, 2, 0, 1}));
}

/// The backdrop's samples of a gray picture, with a dark walker at each x.
std::vector<uint8_t> Showing(const std::vector<double>& xs) {
  std::vector<uint8_t> pixels(size_t{1280} * 720, 128);
  for (const double x : xs) {
    for (int y = 100; y < 200; ++y) std::fill_n(pixels.begin() + y * 1280 + static_cast<int>(x), 40, 20);
  }
  return Backdrop::SamplesOf(Image::Borrow(pixels.data(), {kPicture, PixelFormat::Gray}), BoxAround(kPicture));
}

TEST(Tracker, PixelsTellWhatHasComeFromWhatWasAlwaysThere) {
  Tracker tracker({});
  Ids ids;
  for (int frame = 0; frame < 150; ++frame) {
    std::vector sightings{Walker(100, "person", 0.59F)};
    if (frame >= 30) sightings.push_back(Walker(500, "person", 0.59F));
    ids = Step(tracker, frame / 5.0, sightings, frame >= 30 ? Showing({100, 500}) : Showing({100}));
  }
  EXPECT_EQ(ids, (Ids{0, 1}));
}

/// Someone walks to x = 400 and stands there. Then the detector finds nobody, or something weak, for `seconds`.
size_t TracksAfter(double seconds, bool stillThere, std::optional<float> score = {}) {
  Tracker tracker({});
  int frame = 0;
  for (; frame < 50; ++frame) {
    const double x = std::min(100 + 15 * frame, 400);
    Step(tracker, frame / 5.0, {Walker(x)}, Showing({x}));
  }
  const std::vector<uint8_t> samples = stillThere ? Showing({400}) : Showing({});
  size_t ended = 0;
  for (; frame < 50 + 5 * seconds; ++frame) {
    std::vector<Sighting> sightings;
    if (score) sightings.push_back(Walker(400, "person", *score));
    ended += tracker.Update({frame / 5.0, 0.2, kPicture, samples}, sightings).size();
  }
  return 1 - ended;
}

TEST(Tracker, PixelsTellWhetherWhatIsMissedIsStillThere) {
  EXPECT_EQ(TracksAfter(120, true), 1U);
  EXPECT_EQ(TracksAfter(2, false), 0U);
  EXPECT_EQ(TracksAfter(700, true), 0U);
}

TEST(Tracker, SceneryDoesNotKeepTheTrackOfSomeoneWhoHasGone) {
  EXPECT_EQ(TracksAfter(30, true, 0.52F), 1U);
  EXPECT_EQ(TracksAfter(4, false, 0.52F), 0U);
}

TEST(Tracker, APileOfBoxesIsAFewObjects) {
  Tracker tracker({});
  for (int frame = 0; frame < 5; ++frame) Step(tracker, frame / 25.0, std::vector(10'000, Walker(100)));
  EXPECT_EQ(tracker.TrackCount(), 1U);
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

TEST(Tracker, AnObjectKeepsItsIdentityWhenTheLightChanges) {
  Tracker tracker({});
  for (int frame = 0; frame < 200; ++frame) {
    Sighting sighting = Walker(100);
    sighting.color.emplace().levels.fill(frame < 50 ? 20 : 200);
    ASSERT_EQ(Step(tracker, frame / 25.0, {sighting}), Ids{1}) << frame;
  }
}

TEST(Tracker, EndsEveryTrackOnceAndHoldsFew) {
  Tracker tracker({});
  std::mt19937 random(1);
  std::set<int64_t> open;
  double x = 0;
  for (int frame = 0; frame < 5000; ++frame) {
    if (frame % 5 == 0) x = static_cast<double>(random() % 100'000);
    std::vector sightings{Walker(x), Sighting{{5, 5, 5, 5}, 1}};
    for (const int64_t id : tracker.Update({frame / 25.0, 0.04, {100'100, 720}}, sightings))
      ASSERT_EQ(open.erase(id), 1U);
    if (frame % 5 == 4) open.insert(sightings[0].identity.value().track);
    ASSERT_LE(tracker.TrackCount(), 17U);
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

}  // namespace
}  // namespace MxBase
