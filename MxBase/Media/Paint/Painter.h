#pragma once

#include <array>
#include <span>
#include <string>

#include "MxBase/Core/Object.h"
#include "MxBase/Runtime/Image.h"

namespace MxBase {

using Rgb = std::array<double, 3>;

/// Draws straight onto a picture's planes, so that YUV needs no trip through RGB. Sizes follow the picture's.
class Painter {
 public:
  static bool CanPaint(PixelFormat format);

  /// The caller must be the only one who uses the picture's pixels.
  explicit Painter(const Image& picture);

  Box Bounds() const;

  void Outline(const Box& box, const Rgb& color);
  void Path(const std::vector<Point>& points, const Rgb& color);
  void Dot(Point center, float largestRadius, const Rgb& color);
  /// Blends a color into what the mask covers: the first for cells of 1, the second for 2, and so on around.
  void Tint(const Mask& mask, std::span<const Rgb> colors, double opacity);

  float TextHeight() const;
  /// Black text on a colored tag, which stands on the point unless that would leave the picture.
  void Label(const std::string& text, float x, float y, const Rgb& color);
  /// A stack of labels that stands on the point or hangs from it, and is moved to stay in the picture.
  void LabelsAbove(const std::vector<std::string>& lines, Point corner, const Rgb& color);
  void LabelsBelow(const std::vector<std::string>& lines, Point corner, const Rgb& color);

 private:
  template <typename Paint>
  void ForEachPlane(const Rgb& color, const Paint& paint);
  int Stroke() const;
  int LabelHeight() const;
  void Fill(const Rect& rect, const Rgb& color);
  std::array<double, 3> SamplesOf(const Rgb& color) const;

  const Image& picture_;
  int lineWidth_;
  double fontScale_;
};

}  // namespace MxBase
