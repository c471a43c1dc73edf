#pragma once

#include <array>

#include "MxBase/Core/Geometry.h"

namespace MxBase {

/// A Kalman filter for a box's center and size, each with its own speed. Time is in seconds and noise in proportion to
/// the box, so it suits any frame rate and resolution.
class BoxMotion {
 public:
  explicit BoxMotion(const Box& box);

  void Predict(float seconds);
  /// `doubt` scales the noise of the measurement, and is 1 for a clear detection.
  void Correct(const Box& box, float doubt);
  /// For the camera's own motion.
  void Shift(float x, float y, float seconds);
  /// Makes the estimate this box, as when more of the object comes into the picture. Speeds and doubts stay.
  void Reshape(const Box& box);
  /// Starts over from this box, in no known direction but at about this many pixels a second.
  void Restart(const Box& box, float speed);

  Box Estimate() const;
  /// Of the center, in pixels a second.
  Point Velocity() const { return {axes_[0].speed, axes_[1].speed}; }
  /// How many standard deviations, squared, a box's center lies from where it is expected.
  float Surprise(const Box& box) const;
  /// The logarithm of the chance, for each square pixel, of a center there.
  float LogDensity(const Box& box) const;
  /// Holds every center whose surprise is at most this.
  Box Reach(float surprise) const;
  /// How much wider that expectation is than for a box that was just seen, as a logarithm.
  float Vagueness() const;

 private:
  struct Axis {
    float value = 0;
    float speed = 0;
    float variance = 0;
    float covariance = 0;
    float speedVariance = 0;
  };

  float Scale() const;
  float Noise(size_t axis) const;

  std::array<Axis, 4> axes_;  ///< x, y, width and height.
};

}  // namespace MxBase
