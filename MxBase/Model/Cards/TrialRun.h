#pragma once

#include "MxBase/Model/Engines/Network.h"

namespace MxBase {

/// One output of a model, for the first picture.
struct Answer {
  Shape shape;
  std::vector<float> values;

  /// All values at one `index` of `axis`.
  std::vector<float> At(size_t axis, int64_t index) const;
};

/// Runs a model on a made-up picture, to see what its outputs mean. That shows a gentle slope, with lines of text in
/// the middle third of its height. The model gets (level - `zero`) / `unit`.
std::vector<Answer> TrialRun(const NetworkSpec& spec, bool channelsLast, float zero, float unit);

}  // namespace MxBase
