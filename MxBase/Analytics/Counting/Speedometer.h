#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "MxBase/Core/Geometry.h"

namespace MxBase {

/// Measures over a second, because the step from one frame to the next is mostly noise.
class Speedometer {
 public:
  /// The speed now, once there is enough of a path.
  std::optional<float> Move(double time, Point onGround);
  /// Of all that it has given.
  std::optional<double> Mean() const;

 private:
  std::deque<std::pair<double, Point>> path_;
  double sum_ = 0;
  int64_t count_ = 0;
};

}  // namespace MxBase
