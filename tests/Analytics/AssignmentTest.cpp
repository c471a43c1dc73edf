#include "MxBase/Analytics/Assignment.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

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

TEST(Assignment, PairsAllOfAPileOnce) {
  constexpr int kCount = 300;
  for (const float spread : {0.0F, 0.01F}) {
    std::mt19937 random(2);
    std::vector<std::vector<Bid>> bids(kCount);
    for (auto& row : bids) {
      for (int column = 0; column < kCount; ++column)
        row.push_back({column, 1 + spread * std::uniform_real_distribution<float>()(random)});
    }
    std::vector<int> chosen = Assign(bids, kCount);
    std::erase(chosen, -1);
    EXPECT_EQ(std::set(chosen.begin(), chosen.end()).size(), chosen.size());
    EXPECT_GE(chosen.size(), 0.98 * kCount) << spread;
  }
}

}  // namespace
}  // namespace MxBase
