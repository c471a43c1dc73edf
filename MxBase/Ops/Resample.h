#pragma once

#include <vector>

#include "MxBase/Ops/Pictures.h"

namespace MxBase {

enum class Interpolation { Bilinear, Nearest, Area, Antialiased };

Param InterpolationParam();
Interpolation InterpolationOf(const Params& attributes);

/// How a picture is fitted into a size with its proportions kept.
struct Letterbox {
  static std::vector<Param> Declare();
  explicit Letterbox(const Params& attributes);

  Rect Place(Size in, Size out) const;

  bool centered;
  bool roundsDown;
  double pixelAspect;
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

/// One output position reads (1 - weight) of the input at `first` and `weight` of it at `second`.
struct Tap {
  int first = 0;
  int second = 0;
  double weight = 0;
};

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
