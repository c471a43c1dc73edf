#include "MxBase/Analytics/Motion/MotionWatch.h"

#include <gmock/gmock.h>

#include <random>

namespace MxBase {
namespace {

using enum MotionWatch::Verdict;

constexpr Size kGrid{240, 135};
constexpr Rect kPerson{100, 60, 4, 10};
constexpr Rect kTree{20, 20, 50, 40};

Blocks Scene(std::initializer_list<Rect> things = {}, int contrast = 40, double light = 1) {
  Blocks blocks{kGrid};
  for (int y = 0; y < kGrid.height; ++y) {
    for (int x = 0; x < kGrid.width; ++x) {
      const auto covers = [&](const Rect& r) {
        return x >= r.x && x < r.x + r.width && y >= r.y && y < r.y + r.height;
      };
      blocks.levels.push_back(light *
                              (60 + (x * 7 + y * 13) % 120 + (std::ranges::any_of(things, covers) ? contrast : 0)));
    }
  }
  return blocks;
}

class MotionWatchTest : public testing::Test {
 protected:
  MotionWatchTest() { watch_.Settle(Scene(), 0, true); }

  // It comes and goes with no object in sight.
  void Flicker(const Rect& thing) {
    ASSERT_TRUE(watch_.Settle(Scene({thing}), 2, true));
    ASSERT_TRUE(watch_.Settle(Scene(), 2, true));
  }

  MotionWatch watch_{16};
};

TEST_F(MotionWatchTest, ThreeBlocksAreMotionAndTwoAreNot) {
  EXPECT_EQ(watch_.Compare(Scene({{9, 50, 1, 3}})), Moved);
  EXPECT_EQ(watch_.Compare(Scene({{9, 50, 1, 2}})), Still);
  EXPECT_EQ(watch_.Compare(Scene({kPerson}, 8)), Still);
}

TEST_F(MotionWatchTest, DriftingLightIsNoMotionAndASwitchedOneIs) {
  EXPECT_EQ(watch_.Compare(Scene({}, 0, 1.12)), Still);
  EXPECT_EQ(watch_.Compare(Scene({kPerson}, 40, 0.9)), Moved);
  EXPECT_EQ(watch_.Compare(Scene({}, 0, 0.5)), Moved);
}

TEST_F(MotionWatchTest, AnObjectOfAnySizeStandsOutFromNoise) {
  std::mt19937 random(1);
  for (int size = 2; size < kGrid.height; size += 6) {
    const auto noisy = [&](Blocks blocks) {
      for (uint8_t& level : blocks.levels) level += random() % 15 - 7;
      return blocks;
    };
    EXPECT_EQ(watch_.Compare(noisy(Scene())), Still);
    EXPECT_EQ(watch_.Compare(noisy(Scene({{0, 0, size, size}}))), Moved) << size;
  }
}

TEST_F(MotionWatchTest, AClockIsLearnedWithItsSlowDigitsAndForgottenInTime) {
  constexpr Rect kSeconds{60, 4, 3, 5};
  constexpr Rect kMinutes{50, 4, 3, 5};
  Flicker(kSeconds);
  EXPECT_EQ(watch_.Compare(Scene({kSeconds, kMinutes})), Still);
  EXPECT_EQ(watch_.Compare(Scene({kSeconds, kPerson})), Moved);
  watch_.Settle(Scene(), 151, true);
  EXPECT_EQ(watch_.Compare(Scene({kSeconds})), Moved);
}

TEST_F(MotionWatchTest, APlaceIsRestlessAboutAsLongAsItHasBeen) {
  Flicker(kPerson);
  watch_.Settle(Scene(), 9, true);
  EXPECT_EQ(watch_.Compare(Scene({kPerson})), Moved);
  for (int i = 0; i < 15; ++i) Flicker(kPerson);
  watch_.Settle(Scene(), 60, true);
  EXPECT_EQ(watch_.Compare(Scene({kPerson})), Still);
}

TEST_F(MotionWatchTest, WhatWasTrackedIsNotLearned) {
  watch_.Settle(Scene({kPerson}), 2, false);
  watch_.Settle(Scene(), 2, false);
  EXPECT_EQ(watch_.Compare(Scene({kPerson})), Moved);
}

TEST_F(MotionWatchTest, ARestlessPlaceNeedsASecondOpinionIfItIsLargeOrVital) {
  Flicker(kPerson);
  EXPECT_EQ(watch_.Compare(Scene({kPerson})), Still);
  watch_.Heed({.vital = {0.4F, 0, 0.5F, 1}});
  EXPECT_EQ(watch_.Compare(Scene({kPerson})), Restless);
  watch_.Heed({});
  Flicker(kTree);
  EXPECT_EQ(watch_.Compare(Scene({kTree})), Restless);
  EXPECT_EQ(watch_.Compare(Scene({kTree, {200, 100, 2, 2}}, 16)), Moved);
}

TEST_F(MotionWatchTest, MostOfThePictureIsNeverGivenUp) {
  EXPECT_FALSE(watch_.Settle(Scene({{0, 0, 110, 135}}), 2, true));
  EXPECT_EQ(watch_.Compare(Scene({{0, 0, 100, 135}})), Moved);
}

TEST_F(MotionWatchTest, OnlyTheWatchedAreaCounts) {
  watch_.Heed({.watched = {0.35F, 0, 1, 1}});
  EXPECT_EQ(watch_.Compare(Scene({kTree})), Still);
  EXPECT_EQ(watch_.Compare(Scene({kPerson})), Moved);
}

TEST_F(MotionWatchTest, AStirThatLedToNothingIsLearnedThoughNoKeyframeShowsIt) {
  Blocks corrections{kGrid, std::vector<uint8_t>(Scene().levels.size())};
  EXPECT_FALSE(watch_.Stirs(corrections));
  std::fill_n(corrections.levels.begin() + 9000, 3, 30);
  EXPECT_TRUE(watch_.Stirs(corrections));
  watch_.Settle(Scene(), 2, true);
  EXPECT_FALSE(watch_.Stirs(corrections));
}

TEST(Blocks, AreMeansOfSquaresAtAnySize) {
  for (const Size size : {Size{1, 1}, {3, 700}, {480, 270}, {1920, 1080}}) {
    std::vector<uint8_t> pixels(static_cast<size_t>(size.width) * size.height, 100);
    const Image picture = Image::Borrow(pixels.data(), {size, PixelFormat::Gray});
    EXPECT_THAT(Blocks::Brightness(picture).levels,
                testing::AllOf(testing::Not(testing::IsEmpty()), testing::Each(100)));
    EXPECT_THAT(Blocks::AwayFromGray(picture).levels, testing::Each(28));
    EXPECT_LE(Blocks::Brightness(picture).grid.width, 240);
  }
}

}  // namespace
}  // namespace MxBase
