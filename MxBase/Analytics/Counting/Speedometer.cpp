#include "MxBase/Analytics/Counting/Speedometer.h"

#include "MxBase/Analytics/Durations.h"

namespace MxBase {

std::optional<float> Speedometer::Move(double time, Point onGround) {
  constexpr double kLongestSpan = 1;
  constexpr double kShortestSpan = 0.4;
  constexpr size_t kMostPoints = 256;
  path_.emplace_back(time, onGround);
  while (path_.size() > 2 && (Reaches(time - path_[1].first, kLongestSpan) || path_.size() > kMostPoints))
    path_.pop_front();
  const double span = time - path_.front().first;
  if (!Reaches(span, kShortestSpan)) return std::nullopt;
  const double speed = Distance(path_.front().second, onGround) / span;
  sum_ += speed;
  ++count_;
  return static_cast<float>(speed);
}

std::optional<double> Speedometer::Mean() const {
  return count_ > 0 ? std::optional(sum_ / static_cast<double>(count_)) : std::nullopt;
}

}  // namespace MxBase
