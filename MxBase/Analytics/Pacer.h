#pragma once

#include <optional>
#include <vector>

#include "MxBase/Core/Geometry.h"

namespace MxBase {

/// How the picture has been since a detector last looked at it.
enum class Rest { Moving, Still };

/// What a tracker tells the detector before it.
struct TrackerOutlook {
  /// How long it can go without detections.
  double seconds = 0;
  /// Where its tracks may be.
  std::vector<Box> places;
};

/// Decides which frames of one source a detector looks at.
class Pacer {
 public:
  /// Even a picture in which nothing moves is looked at this often.
  static constexpr double kLongestRest = 2;
  /// A sleeping source has compared its keyframes, so these are looked at less often still.
  static constexpr double kRestInSleep = 6;

  /// With no `interval`, the tracker and the motion set it.
  explicit Pacer(std::optional<double> interval) : interval_(interval) {}

  /// `moved` are the parts of the picture that have changed since the last look, if that is tested at all. `step` is
  /// the usual time between frames.
  bool Looks(double time, double step, const std::optional<std::vector<Box>>& moved, const TrackerOutlook& outlook);
  /// False if no motion could make it look.
  bool MayLook(double time, double step) const;
  bool IsDueInSleep(double time, double step) const { return HasWaited(kRestInSleep, time, step); }
  /// The next frame is looked at.
  void Restart() { lastLook_.reset(); }

 private:
  double Wait(const std::optional<std::vector<Box>>& moved, const TrackerOutlook& outlook) const;

  bool HasWaited(double seconds, double time, double step) const;

  std::optional<double> interval_;
  std::optional<double> lastLook_;
};

}  // namespace MxBase
