#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "MxBase/Model/ModelTime.h"

namespace MxBase {

/// Counts durations from 10 µs to 40 minutes, in buckets that are each 2% wider than the one before.
class Histogram {
 public:
  void Add(double seconds);
  /// Leaves what was added since `earlier` was copied from it.
  void Subtract(const Histogram& earlier);

  int64_t Count() const { return count_; }
  /// Exact to within one bucket.
  int64_t CountUpTo(double seconds) const;
  double Sum() const { return sum_; }
  /// The upper edge of the bucket by which `share` of the durations are reached. It is 0 if there are none.
  double Quantile(double share) const;

 private:
  std::array<int64_t, 976> buckets_{};
  int64_t count_ = 0;
  double sum_ = 0;
};

/// A run's counters at one moment. They are always kept, and only grow.
struct Timings {
  struct OfStage {
    std::string name;
    int64_t frames = 0;
    double seconds = 0;  ///< Added up over all threads, offloaded work included.
    ModelTime model;     ///< A part of those.
  };

  struct OfSource {
    std::string name;
    int64_t frames = 0;
    int64_t dropped = 0;
    double time = 0;  ///< Of its latest frame, even if that is held back in sleep.
    int64_t asleep = 0;
  };

  double seconds = 0;
  int64_t frames = 0;
  int64_t dropped = 0;
  /// For each frame: from its arrival if it is live, or else from the start of its decoding, to its last write.
  Histogram latency;
  std::vector<OfStage> stages;
  /// Those that are open.
  std::vector<OfSource> sources;

  /// What has happened since `earlier`, which comes from the same run or is empty.
  Timings Since(const Timings& earlier) const;
};

}  // namespace MxBase
