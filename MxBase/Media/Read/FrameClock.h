#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace MxBase {

/// Which period of a limit on the rate a frame is in. Periods turn between frames, so that rounding and jitter in the
/// timestamps do not decide which is taken.
inline int64_t PeriodAt(double time, double interval, double maxFps) {
  return static_cast<int64_t>((time + 0.45 * std::min(interval, 1 / maxFps)) * maxFps);
}

/// Turns a stream's timestamps into seconds since its first frame that never decrease.
class FrameClock {
 public:
  struct Tick {
    double time = 0;
    bool jumped = false;
  };

  /// Whether the next frame would start a new run of timestamps.
  bool Jumps(std::optional<double> stamp, double interval) const {
    // A stamp that is only slightly early is a glitch. Moving the offset for each of those would make the clock drift.
    constexpr double kGlitchIntervals = 2.5;
    return last_ && (resumeAt_ || (stamp && offset_ && *stamp + *offset_ < *last_ - kGlitchIntervals * interval));
  }

  /// `interval` is the step to assume where the timestamps give none. `skipped` frames came since the last call.
  Tick Next(std::optional<double> stamp, double interval, int64_t skipped = 0) {
    const bool jumped = Jumps(stamp, interval);
    const double steps = jumped && !resumeAt_ ? 1 + static_cast<double>(skipped) : 1;
    const double expected = last_ ? std::max(*last_ + steps * interval, resumeAt_.value_or(0)) : 0;
    if (stamp && (!offset_ || jumped)) offset_ = expected - *stamp;
    last_ = std::max(stamp && offset_ ? *stamp + *offset_ : expected, last_.value_or(0));
    resumeAt_.reset();
    return {*last_, jumped};
  }

  /// The timestamps start over, and the next frame is at `time` or later.
  void ResumeAt(double time) {
    resumeAt_ = time;
    offset_.reset();
  }

  double Last() const { return last_.value_or(0); }

  /// What Next would say of a later frame, if that is known.
  std::optional<double> Foresee(double stamp) const {
    return offset_ && stamp + *offset_ > Last() ? std::optional(stamp + *offset_) : std::nullopt;
  }

 private:
  std::optional<double> offset_;
  std::optional<double> last_;
  std::optional<double> resumeAt_;
};

}  // namespace MxBase
