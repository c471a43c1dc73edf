#include "MxBase/Analytics/Tracking/BoxMotion.h"

#include <cmath>
#include <numbers>

namespace MxBase {
namespace {

// Standard deviations, in units of the box's scale.
constexpr float kNoiseX = 0.045F;
constexpr float kNoiseY = 0.045F;
constexpr float kNoiseSize = 0.17F;
// The same, gathered in one second.
constexpr float kWanderX = 0.25F;
constexpr float kWanderY = 0.1F;
constexpr float kWanderSize = 0.4F;
constexpr float kSpeedChangeX = 0.5F;
constexpr float kSpeedChangeY = 0.3F;
constexpr float kSpeedChangeSize = 0.2F;
constexpr float kFirstSpeed = 4;
constexpr float kFirstGrowth = 0.2F;  // As a share of that.
// Growth that is not confirmed dies away in about this many seconds, so that a hidden box neither explodes nor
// vanishes.
constexpr float kGrowthSeconds = 0.4F;
// How much of a jolt of the camera is expected to go on.
constexpr float kLastingShift = 0.8F;

float Square(float value) {
  return value * value;
}

std::array<float, 4> Measure(const Box& box) {
  return {(box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2, box.Width(), box.Height()};
}

}  // namespace

BoxMotion::BoxMotion(const Box& box) {
  for (size_t i = 0; i < axes_.size(); ++i) axes_[i].value = Measure(box)[i];
  for (size_t i = 0; i < axes_.size(); ++i) {
    axes_[i].variance = Noise(i);
    axes_[i].speedVariance = Square(kFirstSpeed * Scale() * (i < 2 ? 1 : kFirstGrowth));
  }
}

float BoxMotion::Scale() const {
  return std::sqrt(axes_[2].value * axes_[3].value);
}

float BoxMotion::Noise(size_t axis) const {
  return Square(std::array{kNoiseX, kNoiseY, kNoiseSize, kNoiseSize}[axis]) * axes_[2].value * axes_[3].value;
}

void BoxMotion::Predict(float seconds) {
  const float scale = Scale();
  for (size_t i = 0; i < axes_.size(); ++i) {
    Axis& axis = axes_[i];
    const float wander = Square(scale * std::array{kWanderX, kWanderY, kWanderSize, kWanderSize}[i]) * seconds;
    const float change =
        Square(scale * std::array{kSpeedChangeX, kSpeedChangeY, kSpeedChangeSize, kSpeedChangeSize}[i]) * seconds;
    const float kept = i < 2 ? 1 : std::exp(-seconds / kGrowthSeconds);
    const float lever = i < 2 ? seconds : kGrowthSeconds * (1 - kept);
    axis.value = i < 2 ? axis.value + axis.speed * lever : std::max(axis.value + axis.speed * lever, axis.value / 2);
    axis.speed *= kept;
    axis.variance += lever * (2 * axis.covariance + lever * axis.speedVariance) + wander + change * lever * lever / 3;
    axis.covariance = kept * (axis.covariance + lever * axis.speedVariance + change * lever / 2);
    axis.speedVariance = kept * kept * axis.speedVariance + change;
  }
}

void BoxMotion::Correct(const Box& box, float doubt) {
  const std::array<float, 4> measured = Measure(box);
  const std::array noise{Noise(0), Noise(1), Noise(2), Noise(3)};
  for (size_t i = 0; i < axes_.size(); ++i) {
    Axis& axis = axes_[i];
    const float total = axis.variance + noise[i] * doubt;
    const float error = measured[i] - axis.value;
    axis.value += error * axis.variance / total;
    axis.speed += error * axis.covariance / total;
    axis.speedVariance -= axis.covariance * axis.covariance / total;
    axis.covariance *= noise[i] * doubt / total;
    axis.variance *= noise[i] * doubt / total;
  }
}

void BoxMotion::Shift(float x, float y, float seconds) {
  for (size_t i = 0; i < 2; ++i) {
    axes_[i].value += i == 0 ? x : y;
    if (seconds > 0) axes_[i].speed += kLastingShift * (i == 0 ? x : y) / seconds;
  }
}

void BoxMotion::Reshape(const Box& box) {
  for (size_t i = 0; i < axes_.size(); ++i) axes_[i].value = Measure(box)[i];
}

void BoxMotion::Restart(const Box& box, float speed) {
  Reshape(box);
  for (size_t i = 0; i < axes_.size(); ++i)
    axes_[i] = {.value = axes_[i].value,
                .variance = Noise(i),
                .speedVariance = Square(kSpeedChangeX * Scale()) + (i < 2 ? Square(speed) : 0)};
}

Box BoxMotion::Estimate() const {
  const float x = axes_[0].value;
  const float y = axes_[1].value;
  return {x - axes_[2].value / 2, y - axes_[3].value / 2, x + axes_[2].value / 2, y + axes_[3].value / 2};
}

float BoxMotion::Surprise(const Box& box) const {
  return Square((box.x0 + box.x1) / 2 - axes_[0].value) / (axes_[0].variance + Noise(0)) +
         Square((box.y0 + box.y1) / 2 - axes_[1].value) / (axes_[1].variance + Noise(1));
}

float BoxMotion::LogDensity(const Box& box) const {
  return -Surprise(box) / 2 - std::log(std::numbers::pi_v<float> / 2 * Reach(1).Area());
}

Box BoxMotion::Reach(float surprise) const {
  const float x = std::sqrt(surprise * (axes_[0].variance + Noise(0)));
  const float y = std::sqrt(surprise * (axes_[1].variance + Noise(1)));
  return {axes_[0].value - x, axes_[1].value - y, axes_[0].value + x, axes_[1].value + y};
}

float BoxMotion::Vagueness() const {
  return std::log((1 + axes_[0].variance / Noise(0)) * (1 + axes_[1].variance / Noise(1))) / 2;
}

}  // namespace MxBase
