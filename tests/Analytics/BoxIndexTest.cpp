#include "MxBase/Analytics/BoxIndex.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace MxBase {
namespace {

TEST(BoxIndex, FindsWhatLookingAtEachBoxFinds) {
  std::mt19937 random(3);
  const auto anyBox = [&] {
    const auto x = static_cast<float>(random() % 2000);
    const auto y = static_cast<float>(random() % 1000);
    return Box{x, y, x + static_cast<float>(random() % 60), y + static_cast<float>(random() % 60)};
  };
  for (const int count : {0, 1, 8, 9, 100, 1000}) {
    std::vector<Box> boxes(count);
    std::ranges::generate(boxes, [&] { return random() % 10 == 0 ? BoxIndex::kLeftOut : anyBox(); });
    BoxIndex index(boxes);
    for (int round = 0; round < 200; ++round) {
      const Box region = anyBox();
      std::multiset<int> expected;
      for (int i = 0; i < count; ++i) {
        const Box shared = Intersection(boxes[i], region);
        if (shared.Width() >= 0 && shared.Height() >= 0) expected.insert(i);
      }
      const std::vector<int>& found = index.Touching(region);
      ASSERT_EQ(std::multiset(found.begin(), found.end()), expected) << count;
    }
  }
}

TEST(BoxIndex, GivesOfAPileTheNearestFew) {
  std::vector<Box> boxes;
  for (int i = 0; i < 10'000; ++i)
    boxes.push_back({static_cast<float>(i) / 100, 0, static_cast<float>(i) / 100 + 500, 500});
  BoxIndex index(boxes);
  const std::vector<int>& found = index.Touching(boxes[7000]);
  EXPECT_EQ(found.size(), BoxIndex::kBudget);
  EXPECT_EQ(std::ranges::count(found, 7000), 1);
}

}  // namespace
}  // namespace MxBase
