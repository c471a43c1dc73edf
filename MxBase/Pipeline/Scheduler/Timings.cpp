#include "MxBase/Pipeline/Scheduler/Timings.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace MxBase {
namespace {

constexpr double kFirstEdge = 1e-5;
constexpr double kGrowth = 1.02;

size_t BucketOf(double seconds) {
  return static_cast<size_t>(std::ceil(std::log(std::max(seconds / kFirstEdge, 1.0)) / std::log(kGrowth)));
}

}  // namespace

int64_t Histogram::CountUpTo(double seconds) const {
  return std::accumulate(buckets_.begin(), buckets_.begin() + std::min(BucketOf(seconds) + 1, buckets_.size()),
                         int64_t{0});
}

void Histogram::Add(double seconds) {
  ++buckets_[std::min(BucketOf(seconds), buckets_.size() - 1)];
  ++count_;
  sum_ += seconds;
}

void Histogram::Subtract(const Histogram& earlier) {
  for (size_t i = 0; i < buckets_.size(); ++i) buckets_[i] -= earlier.buckets_[i];
  count_ -= earlier.count_;
  sum_ -= earlier.sum_;
}

double Histogram::Quantile(double share) const {
  int64_t reached = 0;
  for (size_t i = 0; i < buckets_.size(); ++i) {
    reached += buckets_[i];
    if (reached > 0 && static_cast<double>(reached) >= share * static_cast<double>(count_))
      return kFirstEdge * std::pow(kGrowth, i);
  }
  return 0;
}

Timings Timings::Since(const Timings& earlier) const {
  Timings change = *this;
  change.seconds -= earlier.seconds;
  change.frames -= earlier.frames;
  change.dropped -= earlier.dropped;
  change.latency.Subtract(earlier.latency);
  for (size_t i = 0; i < earlier.stages.size(); ++i) {
    OfStage& stage = change.stages[i];
    stage.frames -= earlier.stages[i].frames;
    stage.seconds -= earlier.stages[i].seconds;
    stage.model.runs -= earlier.stages[i].model.runs;
    stage.model.coreSeconds -= earlier.stages[i].model.coreSeconds;
  }
  for (OfSource& source : change.sources) {
    const auto before = std::ranges::find(earlier.sources, source.name, &OfSource::name);
    if (before == earlier.sources.end()) continue;
    source.frames -= before->frames;
    source.dropped -= before->dropped;
    source.time -= before->time;
    source.asleep -= before->asleep;
  }
  return change;
}

}  // namespace MxBase
