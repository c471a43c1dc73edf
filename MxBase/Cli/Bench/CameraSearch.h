#pragma once

#include "MxBase/Cli/Bench/Trial.h"

namespace MxBase::Cli {

struct CameraTrial {
  int cameras = 0;
  Measurement measured;
  /// Of the copy that did worst in each.
  double droppedShare = 0;
  double secondsBehind = 0;
  bool keptUp = false;
};

struct CameraSearch {
  int cameras = 0;
  /// Whether the search ended at its limit, so that more may fit.
  bool atLimit = false;
  /// In the order in which they ran. A failure in one ends the search.
  std::vector<CameraTrial> trials;
};

constexpr const char* kCameraCriterion =
    "no copy drops more than 1% of its frames, or falls behind by more than 1% of the time plus two frames "
    "(and a second, if it sleeps)";

/// Throws if these sources cannot be played as cameras.
void CheckCopyable(const std::vector<SourceSpec>& sources);

/// Finds the most copies, up to `limit`, that keep their rate. `plain` is the pipeline's measurement, for a first
/// guess.
CameraSearch SearchCameras(TrialSetup setup, const Measurement& plain, int limit);

}  // namespace MxBase::Cli
