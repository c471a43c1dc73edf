#pragma once

#include <vector>

#include "MxBase/Ops/Pictures.h"

namespace MxBase {

Param InterpolationParam();
Interpolation InterpolationOf(const Params& attributes);

/// A LetterboxRule, from attributes.
struct Letterbox {
  static std::vector<Param> Declare();
  explicit Letterbox(const Params& attributes);

  Rect Place(Size in, Size out) const;

  LetterboxRule rule;
};

/// What crop, resize, pad and letterbox all come down to: scale `from` of the input onto `to` of the output, and fill
/// the rest with `border`.
struct Placement {
  Rect from;
  Rect to;
  Interpolation interpolation = Interpolation::Bilinear;
  Border border{};  ///< It has no values if there is no rest.

  bool Scales() const { return from.width != to.width || from.height != to.height; }
  /// Whether Taps describe it.
  bool HasTaps() const { return interpolation <= Interpolation::Nearest; }
};

/// For a problem of one of those four operators.
Placement PlacementOf(const OpProblem& problem);

using Tap = BasicTap<double>;

/// The taps that scale `length` inputs, from `start` on, to `count` outputs. Pixel centers lie at halves.
std::vector<Tap> TapsFor(int start, int length, int count, bool nearest);

/// Any operator whose rows are weighted sums of rows, and whose columns of columns: placements, flips and blurs.
struct Sampling {
  struct Term {
    int index = Border::kOutside;
    double weight = 1;
  };
  /// The terms of each output position.
  using Axis = std::vector<std::vector<Term>>;

  Axis rows;
  Axis columns;
  Border border{};

  RowRange RowsRead(RowRange written) const;
  /// The plain version.
  void Apply(const Tensor& input, const Tensor& output) const;
};

Sampling SamplingOf(const Placement& placement, Size outputSize);

/// `input` at the size that `width` and `height`, or else the described output, give.
TensorDesc SizedOutput(const OpProblem& problem, const TensorDesc& input);

}  // namespace MxBase
