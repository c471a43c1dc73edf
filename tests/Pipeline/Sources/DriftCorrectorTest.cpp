#include "MxBase/Pipeline/Sources/DriftCorrector.h"

#include <gtest/gtest.h>

#include <random>

namespace MxBase {
namespace {

TEST(DriftCorrector, FollowsOurClockAndNeverGoesBack) {
  std::mt19937 random(5);
  for (const double rate : {0.84, 0.999, 1.002, 1.2}) {
    DriftCorrector corrector;
    double last = -1;
    for (int frame = 0; frame < 25 * 1800; ++frame) {
      const double stamp = frame / 25.0;
      const double time =
          stamp + corrector.Correct(stamp, 500 + stamp / rate + std::uniform_real_distribution(0.0, 0.03)(random));
      ASSERT_GT(time, std::exchange(last, time));
      ASSERT_NEAR(time, stamp / rate, stamp < 10 ? 0.7 : 0.3) << rate << " at " << stamp;
    }
  }
}

TEST(DriftCorrector, LeavesATrueClockAloneThroughBurstsAndStalls) {
  DriftCorrector corrector;
  for (int frame = 0; frame < 25 * 60; ++frame) {
    const double stamp = frame / 25.0;
    // The first two seconds come at once, and so do four in the middle.
    const double arrival = stamp < 2 ? 2 : stamp > 20 && stamp < 24 ? 24 : stamp;
    ASSERT_EQ(corrector.Correct(stamp, arrival), 0) << stamp;
  }
}

}  // namespace
}  // namespace MxBase
