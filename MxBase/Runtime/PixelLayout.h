#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "MxBase/Runtime/Image.h"

namespace MxBase {

/// Pixel (x, y) has this component in row `y >> shiftY` of `plane`, at byte `offset + (x >> shiftX) * step`.
struct ComponentLayout {
  size_t plane = 0;
  int offset = 0;
  int step = 1;
  int shiftX = 0;
  int shiftY = 0;

  int ByteOf(int x) const { return offset + (x >> shiftX) * step; }
};

/// Where a format keeps its components: Y, U and V; or R, G and B; or gray alone.
struct PixelLayout {
  std::string_view name;
  bool yuv = false;
  size_t componentCount = 0;
  std::array<ComponentLayout, 3> components;

  size_t PlaneCount() const;
  /// The first component in a plane. Its shifts and step give the plane's shape.
  const ComponentLayout& OfPlane(size_t plane) const;
};

const PixelLayout& LayoutOf(PixelFormat format);
std::vector<std::string> PixelFormatNames();
PixelFormat PixelFormatNamed(std::string_view name);

/// False if a picture of this size is empty or past the limits, which is when the check throws.
bool IsPictureSize(int64_t width, int64_t height);
void CheckPictureSize(int64_t width, int64_t height);

}  // namespace MxBase
