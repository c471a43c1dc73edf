#pragma once

#include <algorithm>
#include <optional>

namespace MxBase {

/// Turns a stream's timestamps into seconds since its first frame that never decrease.
class FrameClock {
 public:
  struct Tick {
    double time = 0;
    bool jumped = false;
  };

  /// `interval` is the step to assume where the timestamps give none.
  Tick Next(std::optional<double> stamp, double interval) {
    // A stamp that is only slightly early is a glitch. Moving the offset for each of those would make the clock drift.
    constexpr double kGlitchIntervals = 2.5;
    const double expected = last_ ? *last_ + interval : 0;
    const bool jumped = stamp && offset_ && last_ && *stamp + *offset_ < *last_ - kGlitchIntervals * interval;
    if (stamp && (!offset_ || jumped)) offset_ = expected - *stamp;
    last_ = std::max(stamp && offset_ ? *stamp + *offset_ : expected, last_.value_or(0));
    return {*last_, jumped};
  }

 private:
  std::optional<double> offset_;
  std::optional<double> last_;
};

}  // namespace MxBase
