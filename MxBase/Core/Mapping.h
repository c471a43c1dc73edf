#pragma once

#include <algorithm>

#include "MxBase/Core/Geometry.h"

namespace MxBase {

/// Where a point of one picture lies in another: x' = xx x + xy y + dx, and y' = yx x + yy y + dy.
struct Mapping {
  double xx = 1;
  double xy = 0;
  double dx = 0;
  double yx = 0;
  double yy = 1;
  double dy = 0;

  /// Takes `from` onto `to`.
  static Mapping Between(const Rect& from, const Rect& to) {
    const double scaleX = static_cast<double>(to.width) / from.width;
    const double scaleY = static_cast<double>(to.height) / from.height;
    return {scaleX, 0, to.x - from.x * scaleX, 0, scaleY, to.y - from.y * scaleY};
  }

  /// This mapping followed by `next`.
  Mapping Then(const Mapping& next) const {
    return {next.xx * xx + next.xy * yx, next.xx * xy + next.xy * yy, next.X(dx, dy),
            next.yx * xx + next.yy * yx, next.yx * xy + next.yy * yy, next.Y(dx, dy)};
  }

  Mapping Inverse() const {
    const double determinant = xx * yy - xy * yx;
    return {yy / determinant,  -xy / determinant, (xy * dy - yy * dx) / determinant,
            -yx / determinant, xx / determinant,  (yx * dx - xx * dy) / determinant};
  }

  bool operator==(const Mapping&) const = default;

  double X(double x, double y) const { return xx * x + xy * y + dx; }
  double Y(double x, double y) const { return yx * x + yy * y + dy; }

  /// The upright box around the four corners.
  Box operator()(const Box& box) const {
    const auto [left, right] =
        std::minmax({X(box.x0, box.y0), X(box.x1, box.y0), X(box.x0, box.y1), X(box.x1, box.y1)});
    const auto [top, bottom] =
        std::minmax({Y(box.x0, box.y0), Y(box.x1, box.y0), Y(box.x0, box.y1), Y(box.x1, box.y1)});
    return {static_cast<float>(left), static_cast<float>(top), static_cast<float>(right), static_cast<float>(bottom)};
  }
};

}  // namespace MxBase
