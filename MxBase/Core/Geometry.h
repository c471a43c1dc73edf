#pragma once

#include <algorithm>
#include <cmath>

namespace MxBase {

struct Size {
  int width = 0;
  int height = 0;

  bool operator==(const Size&) const = default;
};

struct Point {
  float x = 0;
  float y = 0;

  bool operator==(const Point&) const = default;
};

inline float Distance(Point a, Point b) {
  return std::sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

/// Whole pixels.
struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  bool operator==(const Rect&) const = default;
};

/// Corners on the pixel grid: a box around all of a 640x480 picture is 0, 0, 640, 480.
struct Box {
  float x0 = 0;
  float y0 = 0;
  float x1 = 0;
  float y1 = 0;

  float Width() const { return x1 - x0; }
  float Height() const { return y1 - y0; }
  Point Center() const { return {(x0 + x1) / 2, (y0 + y1) / 2}; }
  float Area() const { return std::max(Width(), 0.0F) * std::max(Height(), 0.0F); }

  bool operator==(const Box&) const = default;
};

inline Box BoxAround(Size picture) {
  return {0, 0, static_cast<float>(picture.width), static_cast<float>(picture.height)};
}

inline Box Intersection(const Box& a, const Box& b) {
  return {std::max(a.x0, b.x0), std::max(a.y0, b.y0), std::min(a.x1, b.x1), std::min(a.y1, b.y1)};
}

inline float IntersectionOverUnion(const Box& a, const Box& b) {
  const float shared = Intersection(a, b).Area();
  return shared > 0 ? shared / (a.Area() + b.Area() - shared) : 0;
}

}  // namespace MxBase
