#include <gtest/gtest.h>

#include "MxBase/Pipeline/Scheduler/Timings.h"

namespace MxBase {
namespace {

TEST(Histogram, QuantilesAreAtMostTwoPercentHigh) {
  Histogram histogram;
  EXPECT_EQ(histogram.Quantile(0.5), 0);
  for (int ms = 1; ms <= 1000; ++ms) histogram.Add(ms / 1000.0);
  for (const double share : {0.001, 0.5, 0.99, 1.0}) {
    EXPECT_GE(histogram.Quantile(share), share);
    EXPECT_LE(histogram.Quantile(share), share * 1.02);
  }
}

TEST(Histogram, DurationsOutOfRangeGoToItsEnds) {
  Histogram histogram;
  histogram.Add(-1);
  histogram.Add(1e9);
  EXPECT_DOUBLE_EQ(histogram.Quantile(0.5), 1e-5);
  EXPECT_NEAR(histogram.Quantile(1), 2400, 60);
}

TEST(Timings, SinceLeavesOutTheWarmUp) {
  Timings earlier{.seconds = 2, .frames = 1, .stages = {{"infer", 1, 1.5, {1, 1.25}}}, .sources = {{"a", 1, 7, 2}}};
  earlier.latency.Add(1.5);
  Timings later{.seconds = 5,
                .frames = 2,
                .latency = earlier.latency,
                .stages = {{"infer", 2, 2, {2, 1.5}}},
                .sources = {{"new", 0, 3, 1}, {"a", 2, 7, 5}}};
  later.latency.Add(0.5);

  const Timings change = later.Since(earlier);
  EXPECT_EQ(change.seconds, 3);
  EXPECT_EQ(change.latency.Count(), 1);
  EXPECT_NEAR(change.latency.Quantile(1), 0.5, 0.01);
  EXPECT_EQ(change.stages[0].seconds, 0.5);
  EXPECT_EQ(change.stages[0].model.coreSeconds, 0.25);
  EXPECT_EQ(change.sources[0].dropped, 3);
  EXPECT_EQ(change.sources[1].dropped, 0);
  EXPECT_EQ(change.sources[1].time, 3);
}

}  // namespace
}  // namespace MxBase
