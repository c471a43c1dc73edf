#pragma once

#include <vector>

#include "MxBase/SingleOp/Operator.h"

namespace MxBase {

/// What crop, resize, pad and letterbox all come down to: scale `from` of the input onto `to` of the output, and fill
/// the rest with `border`.
struct Placement {
  Rect from;
  Rect to;
  bool nearest = false;
  std::vector<double> border{};  ///< One value for each channel; empty if there is no rest.

  bool Scales() const { return from.width != to.width || from.height != to.height; }
};

/// For a problem of one of those four operators.
Placement PlacementOf(const OpProblem& problem);

/// One output position reads (1 - weight) of the input at `first` and `weight` of it at `second`.
struct Tap {
  int first = 0;
  int second = 0;
  double weight = 0;
};

/// The taps that scale `length` inputs, from `start` on, to `count` outputs. Pixel centers lie at halves.
std::vector<Tap> TapsFor(int start, int length, int count, bool nearest);

}  // namespace MxBase
