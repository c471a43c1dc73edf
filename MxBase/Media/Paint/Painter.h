#pragma once

#include <array>
#include <span>
#include <string>

#include "MxBase/Core/Object.h"
#include "MxBase/Media/Paint/CaptionPlaces.h"
#include "MxBase/Runtime/Image.h"

namespace MxBase {

struct Lettering;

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
  /// A stack of black lines on colored tags, which stands on the point or hangs from it. It is moved to stay in the
  /// picture and clear of those before it, and is left out if there is no room nearby.
  void LabelsAbove(const std::vector<std::string>& lines, Point corner, const Rgb& color);
  void LabelsBelow(const std::vector<std::string>& lines, Point corner, const Rgb& color);

 private:
  template <typename Paint>
  void ForEachPlane(const Rgb& color, const Paint& paint);
  void Write(const Lettering& lettering, int x, int y);
  void Fill(const Rect& rect, const Rgb& color);
  std::array<double, 3> SamplesOf(const Rgb& color) const;

  const Image& picture_;
  int lineWidth_;
  int labelHeight_;
  CaptionPlaces places_;
};

}  // namespace MxBase
