#pragma once

#include <array>
#include <span>
#include <vector>

#include "MxBase/Core/Mapping.h"

// Boxes that may be turned: four corners, clockwise from the object's own top left.
namespace MxBase {

using Corners = std::array<Point, 4>;

/// `box`, turned clockwise about its center.
inline Corners CornersOf(const Box& box, float radians) {
  const auto corner = [&](float right, float down) {
    const float x = right * box.Width() / 2;
    const float y = down * box.Height() / 2;
    return Point{box.Center().x + x * std::cos(radians) - y * std::sin(radians),
                 box.Center().y + x * std::sin(radians) + y * std::cos(radians)};
  };
  return {corner(-1, -1), corner(1, -1), corner(1, 1), corner(-1, 1)};
}

inline Point Mapped(const Mapping& mapping, Point point) {
  return {static_cast<float>(mapping.X(point.x, point.y)), static_cast<float>(mapping.Y(point.x, point.y))};
}

inline Corners Mapped(const Mapping& mapping, Corners corners) {
  for (Point& corner : corners) corner = Mapped(mapping, corner);
  return corners;
}

/// There must be a point.
inline Box BoxAround(std::span<const Point> points) {
  Box box{points[0].x, points[0].y, points[0].x, points[0].y};
  for (const auto [x, y] : points)
    box = {std::min(box.x0, x), std::min(box.y0, y), std::max(box.x1, x), std::max(box.y1, y)};
  return box;
}

/// Takes the unit square onto the box.
inline Mapping FrameOf(const Corners& corners) {
  const auto& [origin, right, opposite, down] = corners;
  return {right.x - origin.x, down.x - origin.x, origin.x, right.y - origin.y, down.y - origin.y, origin.y};
}

}  // namespace MxBase
