#pragma once

#include <cmath>

#include "MxBase/Ops/HostDevice.h"

// Which input pixels an output pixel reads, and with what weights. Sides are at most 2^14, so no int here overflows.
namespace MxBase {

enum class Interpolation { Bilinear, Nearest, Area, Antialiased };
enum class BorderMode { Constant, Replicate, Reflect, Reflect101, Wrap };

/// Stands for the border's value in place of a row or column.
constexpr int kOutsidePicture = -1;

/// A Rect, which a GPU's compiler cannot read.
struct Region {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
};

/// Which of `length` rows or columns shows at `position`.
MXBASE_HOST_DEVICE inline int BorderIndex(BorderMode mode, int position, int length) {
  if (position >= 0 && position < length) return position;
  if (mode == BorderMode::Constant) return kOutsidePicture;
  if (mode == BorderMode::Replicate || length == 1) return Clamped(position, 0, length - 1);
  const bool repeatsEdge = mode == BorderMode::Reflect;
  const int period = mode == BorderMode::Wrap ? length : repeatsEdge ? 2 * length : 2 * length - 2;
  const int phase = (position % period + period) % period;
  return phase < length ? phase : period - phase - (repeatsEdge ? 1 : 0);
}

/// One output position reads (1 - weight) of the input at `first` and `weight` of it at `second`.
template <typename Real>
struct BasicTap {
  int first = 0;
  int second = 0;
  Real weight = 0;
};

/// For output `i`, when `length` inputs from `start` on are scaled to `count` outputs. Pixel centers lie at halves.
template <typename Real>
MXBASE_HOST_DEVICE BasicTap<Real> TapAt(int start, int length, int count, int i, bool nearest) {
  const int pixel = 2 * count;  // In this unit every center is a whole number.
  const int center = (2 * i + 1) * length;
  const int position = nearest ? center : Clamped(center - count, 0, (length - 1) * pixel);
  const int first = position / pixel;
  const int rest = nearest ? 0 : position - first * pixel;
  return {start + first, start + first + (rest > 0 ? 1 : 0), static_cast<Real>(rest) / static_cast<Real>(pixel)};
}

/// The inputs under output `i`, for any interpolation: a box as wide as that output, or a triangle.
class Footprint {
 public:
  MXBASE_HOST_DEVICE Footprint(int length, int count, int i, Interpolation interpolation)
      : count_(count), center_((2 * i + 1) * length) {
    const bool box = interpolation == Interpolation::Area;
    reach_ = box ? length + count : 2 * (interpolation == Interpolation::Antialiased ? Greater(length, count) : count);
    highest_ = box ? 2 * Lesser(length, count) : reach_;
    const bool nearest = interpolation == Interpolation::Nearest;
    first = Greater(nearest ? center_ : center_ - reach_ + count, 0) / (2 * count);
    last = nearest ? first : Lesser((center_ + reach_ - count - 1) / (2 * count), length - 1);
    for (int at = first; at <= last; ++at) total += Weight(at);
  }

  /// Above 0 from `first` to `last`, and to be divided by `total`.
  MXBASE_HOST_DEVICE int Weight(int at) const {
    const int distance = (2 * at + 1) * count_ - center_;
    return Lesser(reach_ - Greater(distance, -distance), highest_);
  }

  template <typename Real>
  MXBASE_HOST_DEVICE Real Share(int at) const {
    return static_cast<Real>(Weight(at)) / static_cast<Real>(total);
  }

  int first = 0;
  int last = 0;
  int total = 0;

 private:
  // An input pixel is 2 * count wide, and an output pixel 2 * length.
  int count_;
  int center_;
  int reach_ = 0;
  int highest_ = 0;
};

/// How a picture is fitted into a size with its proportions kept.
struct LetterboxRule {
  bool centered = true;
  bool roundsDown = false;
  double pixelAspect = 1;

  MXBASE_HOST_DEVICE Region Fit(int inWidth, int inHeight, int outWidth, int outHeight) const {
    const double shownWidth = inWidth * pixelAspect;
    const double scale = Lesser(outWidth / shownWidth, static_cast<double>(outHeight) / inHeight);
    const int width = Clamped(Whole(shownWidth * scale), 1, outWidth);
    const int height = Clamped(Whole(inHeight * scale), 1, outHeight);
    return {centered ? (outWidth - width) / 2 : 0, centered ? (outHeight - height) / 2 : 0, width, height};
  }

  /// The small bias keeps a side that fits exactly from losing a pixel to rounding error. Halves go to the even number,
  /// as with Python's round.
  MXBASE_HOST_DEVICE int Whole(double side) const {
    return static_cast<int>(roundsDown ? side + 1e-6 : std::nearbyint(side));
  }
};

/// The whole pixels of a box that lie in a picture. It has no width if there are none.
MXBASE_HOST_DEVICE inline Region PixelsOfBox(float x0, float y0, float x1, float y1, int width, int height) {
  if (!(x0 < x1 && y0 < y1)) return {};  // Also where one is NaN.
  const auto edge = [](float value, int length) {
    return static_cast<int>(std::round(Clamped(value, 0.0F, static_cast<float>(length))));
  };
  const int x = edge(x0, width);
  const int y = edge(y0, height);
  const Region part{x, y, edge(x1, width) - x, edge(y1, height) - y};
  return part.width == 0 || part.height == 0 ? Region{} : part;
}

/// The input coordinate (0 is x, 1 is y) that a 3x3 matrix gives an output pixel. It is rounded in OpenCV's steps, to
/// the same result.
MXBASE_HOST_DEVICE inline double WarpPosition(const double* m, bool perspective, bool nearest, int axis, int x, int y) {
  const double across = m[3 * axis] * x;
  const double rest = m[3 * axis + 1] * y + m[3 * axis + 2];
  const double steps = nearest ? 1 : 32;
  double position = 0;
  if (!perspective) {
    position = std::floor((std::nearbyint(across * 1024) + std::nearbyint(rest * 1024)) / 1024 * steps + 0.5);
  } else if (const double depth = m[6] * x + m[7] * y + m[8]; depth != 0) {
    position = std::nearbyint((across + rest) * (steps / depth));
  }
  // A NaN, which a depth near 0 can give, goes to the low end.
  return Lesser(Greater(-32768.0, position * (nearest ? 1 : 1.0 / 32)), 32767.0);
}

/// The two rows or columns around a position of a warp. Either may be kOutsidePicture.
template <typename Real>
MXBASE_HOST_DEVICE BasicTap<Real> WarpTap(double position, int length, BorderMode border) {
  const int first = static_cast<int>(std::floor(position));
  return {BorderIndex(border, first, length), BorderIndex(border, first + 1, length),
          static_cast<Real>(position - first)};
}

/// A weight of 0 does not read its neighbor, which may be infinite.
template <typename Real, typename Read>
MXBASE_HOST_DEVICE Real Mix(const BasicTap<Real>& tap, const Read& read) {
  const Real value = read(tap.first);
  return tap.weight == 0 ? value : value * (1 - tap.weight) + read(tap.second) * tap.weight;
}

/// Calls `visit(column, row, weight)` for those of the four pixels that lie in the picture, around the point that a 2x3
/// matrix takes the center of pixel x, y to.
template <typename Visit>
MXBASE_HOST_DEVICE void VisitAround(const float* matrix, int x, int y, int width, int height, const Visit& visit) {
  const double sourceX = matrix[0] * (x + 0.5) + matrix[1] * (y + 0.5) + matrix[2] - 0.5;
  const double sourceY = matrix[3] * (x + 0.5) + matrix[4] * (y + 0.5) + matrix[5] - 0.5;
  for (int down = 0; down < 2; ++down) {
    for (int right = 0; right < 2; ++right) {
      const double column = std::floor(sourceX) + right;
      const double row = std::floor(sourceY) + down;
      if (!(column >= 0 && column < width && row >= 0 && row < height)) continue;
      visit(static_cast<int>(column), static_cast<int>(row),
            (1 - std::fabs(sourceX - column)) * (1 - std::fabs(sourceY - row)));
    }
  }
}

}  // namespace MxBase
