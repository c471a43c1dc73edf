#include "MxBase/Analytics/PictureHealth.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <random>

namespace MxBase {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr Size kSize{192, 108};
constexpr double kStep = 0.25;
// The thresholds are the stage's defaults.
constexpr PictureHealth::Options kOptions{.minDuration = 2, .minContrast = 0.06, .minSharpness = 0.13};

using Scene = std::function<int(int x, int y)>;

Scene Checks(int dark = 60, int light = 180) {
  return [=](int x, int y) { return (x / 11 + y / 11) % 2 == 0 ? dark : light; };
}

Scene Flat(int level) {
  return Checks(level, level);
}

// As much contrast as Checks, and no edge.
int Waves(int x, int /*y*/) {
  return static_cast<int>(120 + 60 * std::sin(x * std::numbers::pi / 20));
}

// Shows a watcher four pictures a second.
class Lens {
 public:
  explicit Lens(const PictureHealth::Options& options = kOptions, const ImageDesc& desc = {kSize, PixelFormat::Gray})
      : options_(options), desc_(desc) {}

  // With a sensor's noise. The last picture is the one before `end`.
  void Film(const Scene& scene, double end) {
    Show(end, [&](int x, int y) { return scene(x, y) + static_cast<int>(noise_() % 3); });
  }
  void Show(double end, const Scene& scene) {
    // Room for the chroma planes too.
    std::vector<uint8_t> pixels(2 * kSize.width * kSize.height, 128);
    for (; time_ < end; time_ += kStep) {
      for (int i = 0; i < kSize.width * kSize.height; ++i) pixels[i] = scene(i % kSize.width, i / kSize.width);
      for (const auto& change : health_.Look(Image::Borrow(pixels.data(), desc_), time_, options_)) {
        changes_.push_back(fmt::format("{}{} at {} after {}", change.problem, change.recovered ? " over" : "", time_,
                                       change.duration));
      }
    }
  }
  void Outage(double end) {
    health_.Interrupt();
    time_ = end;
  }

  const std::vector<std::string>& Changes() const { return changes_; }

 private:
  PictureHealth health_;
  PictureHealth::Options options_;
  ImageDesc desc_;
  std::minstd_rand noise_;
  double time_ = 0;
  std::vector<std::string> changes_;
};

TEST(PictureHealth, ABlankPictureIsBlackOrCoveredAndNothingElse) {
  for (const auto& [level, problem] : {std::pair{10, "black"}, {128, "covered"}}) {
    Lens lens;
    lens.Film(Checks(), 3);
    lens.Show(9, Flat(level));
    lens.Film(Checks(), 11);
    EXPECT_THAT(lens.Changes(),
                ElementsAre(fmt::format("{} at 5 after 2", problem), fmt::format("{} over at 10 after 6", problem)));
  }
}

TEST(PictureHealth, ACamerasOwnClockDoesNotHideABlackPicture) {
  const auto changesWithWhiteColumns = [](int columns) {
    Lens lens;
    lens.Film([&](int x, int) { return x >= 100 && x < 100 + columns ? 250 : 5; }, 3);
    return lens.Changes();
  };
  EXPECT_THAT(changesWithWhiteColumns(4), ElementsAre("black at 2 after 2")) << "2% of the picture";
  EXPECT_THAT(changesWithWhiteColumns(10), IsEmpty()) << "5%";
}

// 14 levels are 0.064 of the limited range, and 0.055 of the full one.
TEST(PictureHealth, ContrastIsAShareOfThePicturesOwnRange) {
  PictureHealth::Options options = kOptions;
  options.frozen = false;
  Lens limited(options, {.size = kSize, .format = PixelFormat::Nv12, .range = ColorRange::Limited});
  limited.Show(3, Checks(120, 134));
  EXPECT_THAT(limited.Changes(), IsEmpty());
  Lens full(options, {.size = kSize, .format = PixelFormat::Nv12, .range = ColorRange::Full});
  full.Show(3, Checks(120, 134));
  EXPECT_THAT(full.Changes(), ElementsAre("covered at 2 after 2"));
}

TEST(PictureHealth, AQuietSceneIsFrozenOnlyWithoutItsNoise) {
  Lens lens;
  lens.Film(Checks(), 5);
  // The picture at 5 s is still a new one, and the first repeat is the next.
  lens.Show(9, Checks());
  lens.Film(Checks(), 11);
  EXPECT_THAT(lens.Changes(), ElementsAre("frozen at 7.25 after 2", "frozen over at 10 after 3.75"));
}

TEST(PictureHealth, AFaintChangeAtAKeyframeDoesNotThawIt) {
  const auto changesWithKeyframe = [](int levels) {
    Lens lens;
    lens.Show(1.5, Checks());
    lens.Show(4, [&](int x, int y) { return Checks()(x, y) + (y % 8 == 0 ? levels : 0); });
    return lens.Changes();
  };
  EXPECT_THAT(changesWithKeyframe(1), ElementsAre("frozen at 2.25 after 2"));
  EXPECT_THAT(changesWithKeyframe(20), ElementsAre("frozen at 3.75 after 2")) << "a real change starts the wait over";
}

TEST(PictureHealth, APictureWithoutEdgesIsBlurred) {
  Lens lens;
  lens.Film(Checks(), 3);
  lens.Film(Waves, 6);
  lens.Film(Checks(), 8);
  EXPECT_THAT(lens.Changes(), ElementsAre("blurred at 5 after 2", "blurred over at 7 after 3"));
}

TEST(PictureHealth, ACheckThatIsOffRaisesNothing) {
  using Options = PictureHealth::Options;
  const auto changesWithout = [](bool Options::* check) {
    Options options = kOptions;
    options.*check = false;
    Lens lens(options);
    lens.Show(3, Waves);
    lens.Show(6, Flat(128));
    return lens.Changes();
  };
  EXPECT_THAT(changesWithout(&Options::frozen), ElementsAre("blurred at 2 after 2", "covered at 5 after 2"));
  EXPECT_THAT(changesWithout(&Options::blurred), ElementsAre("frozen at 2.25 after 2", "covered at 5 after 2"));
  EXPECT_THAT(changesWithout(&Options::covered), ElementsAre("blurred at 2 after 2", "frozen at 2.25 after 2"));
}

TEST(PictureHealth, AnOutageDoesNotCountTowardAnAlarm) {
  Lens lens;
  lens.Film(Flat(128), 1.5);
  lens.Outage(60);
  lens.Film(Flat(128), 63);
  EXPECT_THAT(lens.Changes(), ElementsAre("covered at 62 after 2"));
}

TEST(PictureHealth, AlarmsMatchAnySeriesOfShortAndLongCoverings) {
  for (unsigned seed = 0; seed < 5; ++seed) {
    std::mt19937 random(seed);
    Lens lens;
    std::vector<std::string> expected;
    std::optional<double> coveredSince;
    double time = 0;
    for (int covering = 0; covering < 10; ++covering) {
      // A stretch of n pictures is seen to last n - 1 steps.
      const double uncovered = time + kStep * static_cast<double>(5 + random() % 8);
      const double end = uncovered + kStep * static_cast<double>(1 + random() % 8);
      lens.Film(Flat(128), uncovered);
      lens.Film(Checks(), end);
      if (!coveredSince && uncovered - time > 2) {
        coveredSince = time;
        expected.push_back(fmt::format("covered at {} after 2", time + 2));
      }
      if (coveredSince && end - uncovered > 1) {
        expected.push_back(fmt::format("covered over at {} after {}", uncovered + 1, uncovered - *coveredSince));
        coveredSince.reset();
      }
      time = end;
    }
    ASSERT_FALSE(expected.empty()) << seed;
    ASSERT_EQ(lens.Changes(), expected) << seed;
  }
}

}  // namespace
}  // namespace MxBase
