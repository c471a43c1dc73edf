#include "MxBase/Pipeline/Sources/DriftCorrector.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace MxBase {
namespace {

constexpr double kWindowSeconds = 2;
// A camera may begin with the frames that it had stored.
constexpr double kOpeningSeconds = 1;
// Up to this, its timestamps are taken as they are.
constexpr double kTolerance = 0.25;
// Time runs at most this much faster or slower than they do.
constexpr double kSteepest = 0.6;
constexpr size_t kMostSamples = 1024;

}  // namespace

double DriftCorrector::Correct(double time, double arrival) {
  const Sample now{arrival, arrival - time};
  if (samples_.empty()) first_ = now;
  if (arrival - first_.arrival < kOpeningSeconds) first_.lag = std::min(first_.lag, now.lag);
  const double step = samples_.empty() ? 0 : std::max(0.0, time - lastTime_);
  lastTime_ = time;
  samples_.push_back(now);
  // One from before the window stays, so that the burst after a stall is not taken for drift.
  while (samples_.size() > kMostSamples || (samples_.size() > 1 && samples_[1].arrival < arrival - kWindowSeconds))
    samples_.pop_front();

  // The frame that came soonest was held up least.
  const Sample soonest = std::ranges::min(samples_, {}, &Sample::lag);
  const double drift = soonest.lag - first_.lag;
  drifts_ |= std::abs(drift) > kTolerance && arrival - first_.arrival >= kOpeningSeconds;
  if (!drifts_) return correction_;
  const double rate = drift / std::max(soonest.arrival - first_.arrival, kWindowSeconds);
  const double wanted = base_ + std::min(drift + rate * (arrival - soonest.arrival), now.lag - first_.lag);
  return correction_ += std::clamp(wanted - correction_, -kSteepest * step, kSteepest * step);
}

}  // namespace MxBase
