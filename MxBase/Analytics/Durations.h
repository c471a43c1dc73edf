#pragma once

// Limits in round seconds fall right on frames, where rounding in the timestamps must not decide.
namespace MxBase {

inline constexpr double kTimeRounding = 1e-3;

inline bool Exceeds(double seconds, double limit) {
  return seconds > limit + kTimeRounding;
}

inline bool Reaches(double seconds, double limit) {
  return seconds >= limit - kTimeRounding;
}

}  // namespace MxBase
