#pragma once

#include <functional>

#include "MxBase/Model/Verify/Npy.h"
#include "MxBase/Model/Verify/Verdict.h"
#include "MxBase/PostProcess/Decoder.h"

namespace MxBase {

/// Our decoder on one run's outputs.
struct Decoding {
  Task task;
  /// Whether a mask comes from one channel and a threshold.
  bool oneClass;
  Size picture;
  Mapping inputToPicture;
  /// With some keys of the stage changed.
  std::function<Findings(const Params& changes)> decode;
};

/// Throws if `theirs` has not the shape for the task, which docs/verify.md gives. The fixes are keys of a stage.
Verdict CheckResult(const Decoding& ours, const NpyArray& theirs);

}  // namespace MxBase
