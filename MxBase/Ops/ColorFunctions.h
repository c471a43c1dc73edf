#pragma once

#include "MxBase/Ops/HostDevice.h"

// What a conversion of color computes, for one pixel. The references use double, and the GPU float.
namespace MxBase {

/// Y, U and V; or R, G and B; or gray, which is read as three equal components and written from the first.
template <typename Real>
struct Components {
  Real first = 0;
  Real second = 0;
  Real third = 0;

  MXBASE_HOST_DEVICE Real operator[](int index) const { return index == 0 ? first : index == 1 ? second : third; }
};

enum class ColorChange { None, RgbToGray, RgbToYuv, YuvToGray, YuvToRgb };

template <typename Real>
struct ColorRule {
  ColorChange change = ColorChange::None;
  Components<Real> lumaWeights{};
  // As in YuvToRgb.
  Real lumaOffset = 0;
  Real lumaGain = 1;
  Real redV = 0;
  Real greenU = 0;
  Real greenV = 0;
  Real blueU = 0;

  /// Neither rounded nor clipped.
  MXBASE_HOST_DEVICE Components<Real> operator()(const Components<Real>& in) const {
    if (change == ColorChange::YuvToRgb || change == ColorChange::YuvToGray) {
      const Real gray = (in.first - lumaOffset) * lumaGain;
      if (change == ColorChange::YuvToGray) return {gray};
      const Real u = in.second - 128;
      const Real v = in.third - 128;
      return {gray + redV * v, gray + greenU * u + greenV * v, gray + blueU * u};
    }
    if (change == ColorChange::None) return in;
    const Real gray = lumaWeights.first * in.first + lumaWeights.second * in.second + lumaWeights.third * in.third;
    if (change == ColorChange::RgbToGray) return {gray};
    return {gray / lumaGain + lumaOffset, (in.third - gray) / blueU + 128, (in.first - gray) / redV + 128};
  }
};

}  // namespace MxBase
