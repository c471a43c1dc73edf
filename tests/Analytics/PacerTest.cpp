#include "MxBase/Analytics/Pacer.h"

#include <gmock/gmock.h>

#include <random>

namespace MxBase {
namespace {

using testing::ElementsAre;
using Motion = std::optional<std::vector<Box>>;

constexpr Box kTracked{100, 100, 200, 300};
constexpr Box kOnTheTrack{190, 120, 220, 150};
constexpr Box kElsewhere{400, 100, 430, 130};

Motion In(std::initializer_list<Box> parts) {
  return std::vector(parts);
}

// The numbers of the first three frames that are looked at.
std::vector<int> FirstLooks(std::optional<double> interval, double fps, const Motion& moved,
                            const TrackerOutlook& outlook = {}) {
  Pacer pacer(interval);
  std::vector<int> frames;
  for (int frame = 0; frame < 1000 && frames.size() < 3; ++frame) {
    if (pacer.Looks(frame / fps, 1 / fps, moved, outlook)) frames.push_back(frame);
  }
  return frames;
}

TEST(Pacer, AnIntervalTakesTheNearestFrame) {
  EXPECT_THAT(FirstLooks(0.2, 25, std::nullopt), ElementsAre(0, 5, 10));
  EXPECT_THAT(FirstLooks(0.21, 25, std::nullopt), ElementsAre(0, 5, 10)) << "5.25 frames";
  EXPECT_THAT(FirstLooks(0.23, 25, std::nullopt), ElementsAre(0, 6, 12)) << "5.75 frames";
  EXPECT_THAT(FirstLooks(0.2, 2, std::nullopt), ElementsAre(0, 1, 2)) << "frames are further apart than that";
}

TEST(Pacer, AStillPictureIsLookedAtEveryTwoSeconds) {
  EXPECT_THAT(FirstLooks(0, 25, In({})), ElementsAre(0, 50, 100));
  EXPECT_THAT(FirstLooks(0.2, 25, In({})), ElementsAre(0, 50, 100));
  EXPECT_THAT(FirstLooks(std::nullopt, 25, In({})), ElementsAre(0, 50, 100));
  EXPECT_THAT(FirstLooks(5, 25, In({})), ElementsAre(0, 125, 250)) << "but never more often than a moving one";
}

TEST(Pacer, MotionOpensTheGateAtOnce) {
  EXPECT_THAT(FirstLooks(0, 25, In({kElsewhere})), ElementsAre(0, 1, 2));

  Pacer pacer(0.2);
  EXPECT_TRUE(pacer.Looks(0, 0.04, In({}), {}));
  EXPECT_FALSE(pacer.Looks(1, 0.04, In({}), {}));
  EXPECT_TRUE(pacer.Looks(1.04, 0.04, In({kElsewhere}), {}));
  EXPECT_FALSE(pacer.Looks(1.08, 0.04, In({kElsewhere}), {})) << "the interval still holds";
}

TEST(Pacer, AutoWaitsAsLongAsTheTrackerCanWithinBounds) {
  EXPECT_THAT(FirstLooks(std::nullopt, 100, In({kOnTheTrack}), {0, {kTracked}}), ElementsAre(0, 10, 20));
  EXPECT_THAT(FirstLooks(std::nullopt, 100, In({kOnTheTrack}), {0.18, {kTracked}}), ElementsAre(0, 18, 36));
  EXPECT_THAT(FirstLooks(std::nullopt, 100, In({kOnTheTrack}), {9, {kTracked}}), ElementsAre(0, 25, 50));
}

TEST(Pacer, AutoLooksSoonerAtMotionThatNoTrackExplains) {
  const TrackerOutlook sure{9, {kTracked}};
  EXPECT_THAT(FirstLooks(std::nullopt, 100, In({kOnTheTrack, kElsewhere}), sure), ElementsAre(0, 15, 30));
  EXPECT_THAT(FirstLooks(std::nullopt, 100, std::nullopt, sure), ElementsAre(0, 15, 30)) << "or that is not tested";
}

TEST(Pacer, LooksAtOnceAfterARestart) {
  Pacer pacer(1);
  EXPECT_TRUE(pacer.Looks(60, 0.04, std::nullopt, {}));
  pacer.Restart();
  EXPECT_TRUE(pacer.Looks(0, 0.04, std::nullopt, {}));
  EXPECT_FALSE(pacer.Looks(0.04, 0.04, std::nullopt, {}));
}

TEST(Pacer, AutoKeepsItsBoundsToHalfAFrameInAnyScene) {
  struct Scene {
    Motion moved;
    double shortest = 0;
    double longest = 0;
  };
  const std::vector<Scene> scenes{{In({}), 2, 2}, {In({kOnTheTrack}), 0.1, 0.25}, {In({kElsewhere}), 0.1, 0.15}};
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    const double step = 1.0 / static_cast<double>(5 + random() % 56);
    Pacer pacer(std::nullopt);
    ASSERT_TRUE(pacer.Looks(0, step, std::nullopt, {}));
    double lastLook = 0;
    size_t scene = 0;
    for (int frame = 1; frame < 1000; ++frame) {
      if (random() % 50 == 0) scene = random() % scenes.size();
      const auto& [moved, shortest, longest] = scenes[scene];
      const double time = frame * step;
      const double waited = time - lastLook + step / 2;
      if (pacer.Looks(time, step, moved, {static_cast<double>(random() % 50) / 100, {kTracked}})) {
        ASSERT_GT(waited, shortest - 1e-9) << seed;
        lastLook = time;
      } else {
        ASSERT_LT(waited, longest + 1e-9) << seed;
      }
    }
  }
}

}  // namespace
}  // namespace MxBase
