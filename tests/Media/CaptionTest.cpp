#include <gmock/gmock.h>

#include <random>
#include <set>

#include "MxBase/Media/Paint/CaptionPlaces.h"
#include "MxBase/Media/Paint/Lettering.h"

namespace MxBase {
namespace {

TEST(CaptionPlaces, NoneCoversAnotherLeavesThePictureOrStraysFromItsObject) {
  constexpr Size kPicture{320, 200};
  constexpr int kReach = 48;
  std::mt19937 random(3);
  const auto even = [&](int limit) { return static_cast<int>(random() % limit) & ~1; };
  CaptionPlaces places(kPicture);
  std::vector<Rect> taken;
  for (int i = 0; i < 300; ++i) {
    const Rect wanted{even(240), even(184), 20 + even(60), 16};
    const std::optional<Rect> place = places.Take(wanted, kReach);
    if (!place) continue;
    EXPECT_LE(std::abs(place->x - wanted.x) + std::abs(place->y - wanted.y), kReach);
    EXPECT_TRUE(place->x >= 0 && place->y >= 0 && place->x + place->width <= kPicture.width &&
                place->y + 16 <= kPicture.height);
    for (const Rect& other : taken)
      EXPECT_TRUE(std::abs(place->y - other.y) >= 16 || place->x >= other.x + other.width ||
                  other.x >= place->x + place->width);
    taken.push_back(*place);
  }
  EXPECT_GT(taken.size(), 50);
}

// A font that lacks a letter shows a box with its number, which differs too, but has more ink.
TEST(Lettering, ShowsEachScriptInItsOwnLetters) {
  const auto inkOf = [](const std::string& text) {
    const auto lettering = Lettering::Of(text, 32);
    return std::accumulate(lettering->ink.begin(), lettering->ink.end(), 0);
  };
  std::set<int> amounts{inkOf("?")};
  for (const char* letter : {"é", "г", "γ", "一", "ㄱ", "ا", "ו", "र", "า"}) {
    EXPECT_TRUE(amounts.insert(inkOf(letter)).second) << letter;
    EXPECT_THAT(inkOf(letter), testing::AllOf(testing::Gt(0), testing::Lt(inkOf("\U0010FFF0") * 2 / 3))) << letter;
  }
  EXPECT_GT(inkOf("broken \xFF\xFE"), 0);
  EXPECT_LT(Lettering::Of(std::string(1 << 20, 'm'), 32)->size.width, 20000);
}

}  // namespace
}  // namespace MxBase
