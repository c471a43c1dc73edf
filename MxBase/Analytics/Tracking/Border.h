#pragma once

#include "MxBase/Core/Geometry.h"

namespace MxBase {

/// The sides of a box at which the picture ends, so that the object may go on beyond them.
class Cut {
 public:
  Cut() = default;
  Cut(const Box& box, Size picture);

  bool Any() const { return left_ || top_ || right_ || bottom_; }
  /// The box, drawn out through those sides until it is as large as `whole`.
  Box Complete(Box box, const Box& whole) const;

 private:
  bool left_ = false;
  bool top_ = false;
  bool right_ = false;
  bool bottom_ = false;
};

/// The share of a box that has gone past the borders toward which it moves.
float ShareGone(const Box& box, Point velocity, Size picture);

}  // namespace MxBase
