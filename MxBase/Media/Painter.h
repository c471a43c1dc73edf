#pragma once

#include <array>
#include <string>

#include "MxBase/Runtime/Image.h"

namespace MxBase {

using Rgb = std::array<double, 3>;

/// Draws straight onto a picture's planes, so that YUV needs no trip through RGB. Sizes follow the picture's.
class Painter {
 public:
  static bool CanPaint(PixelFormat format);

  /// The caller must be the only one who uses the picture's pixels.
  explicit Painter(const Image& picture);

  void Outline(const Box& box, const Rgb& color);
  void Path(const std::vector<Point>& points, const Rgb& color);
  float TextHeight() const;
  /// Black text on a colored tag, which stands on the point unless that would leave the picture.
  void Label(const std::string& text, float x, float y, const Rgb& color);

 private:
  template <typename Paint>
  void ForEachPlane(const Rgb& color, const Paint& paint);
  void Fill(const Rect& rect, const Rgb& color);
  std::array<double, 3> SamplesOf(const Rgb& color) const;

  const Image& picture_;
  int lineWidth_;
  double fontScale_;
};

}  // namespace MxBase
