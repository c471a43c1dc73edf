#pragma once

#include "MxBase/Core/Geometry.h"

namespace MxBase {

/// A track's latest time in one place.
class Stay {
 public:
  /// `cut` is whether the picture's border cuts the box.
  void Note(double time, const Box& box, bool cut);

  /// Whether the object has come to rest there, and is expected there rather than along its path.
  bool IsSettled() const;
  double Seconds() const { return last_ - since_; }
  /// The mean of its boxes.
  const Box& Place() const { return place_; }

 private:
  Point start_;
  Box place_;
  double since_ = 0;
  double last_ = 0;
  int hits_ = 0;
  int strikes_ = 0;
};

}  // namespace MxBase
