#pragma once

#include <deque>

namespace MxBase {

/// Keeps a camera's time in step with ours when its clock runs fast or slow. Its timestamps still give the steps
/// between frames, because the network makes arrivals jitter.
class DriftCorrector {
 public:
  /// What to add to the `time` of a frame that came at `arrival`. Both are seconds, from any origin.
  double Correct(double time, double arrival);
  double Correction() const { return correction_; }
  /// The timestamps start over, at the right time.
  void Restart() { *this = DriftCorrector(correction_); }

  explicit DriftCorrector(double correction = 0) : correction_(correction), base_(correction) {}

 private:
  struct Sample {
    double arrival = 0;
    /// How much later it came than its time says, with an unknown constant.
    double lag = 0;
  };

  double correction_;
  double base_;
  Sample first_;
  double lastTime_ = 0;
  bool drifts_ = false;
  std::deque<Sample> samples_;
};

}  // namespace MxBase
