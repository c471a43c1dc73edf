#include "MxBase/Runtime/PixelLayout.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Core/Text.h"

namespace MxBase {
namespace {

// In the order of PixelFormat.
constexpr std::array<PixelLayout, 10> kLayouts{{
    {"gray", false, 1, {}},
    {"rgb", false, 3, {{{0, 0, 3}, {0, 1, 3}, {0, 2, 3}}}},
    {"bgr", false, 3, {{{0, 2, 3}, {0, 1, 3}, {0, 0, 3}}}},
    {"i420", true, 3, {{{0, 0, 1}, {1, 0, 1, 1, 1}, {2, 0, 1, 1, 1}}}},
    {"i422", true, 3, {{{0, 0, 1}, {1, 0, 1, 1, 0}, {2, 0, 1, 1, 0}}}},
    {"i444", true, 3, {{{0, 0, 1}, {1, 0, 1}, {2, 0, 1}}}},
    {"nv12", true, 3, {{{0, 0, 1}, {1, 0, 2, 1, 1}, {1, 1, 2, 1, 1}}}},
    {"nv21", true, 3, {{{0, 0, 1}, {1, 1, 2, 1, 1}, {1, 0, 2, 1, 1}}}},
    {"yuyv", true, 3, {{{0, 0, 2}, {0, 1, 4, 1, 0}, {0, 3, 4, 1, 0}}}},
    {"uyvy", true, 3, {{{0, 1, 2}, {0, 0, 4, 1, 0}, {0, 2, 4, 1, 0}}}},
}};

}  // namespace

size_t PixelLayout::PlaneCount() const {
  return components[componentCount - 1].plane + 1;
}

const ComponentLayout& PixelLayout::OfPlane(size_t plane) const {
  return *std::ranges::find(components, plane, &ComponentLayout::plane);
}

const PixelLayout& LayoutOf(PixelFormat format) {
  return kLayouts.at(static_cast<size_t>(format));
}

std::string_view ToString(PixelFormat format) {
  return LayoutOf(format).name;
}

std::vector<std::string> PixelFormatNames() {
  std::vector<std::string> names;
  names.reserve(kLayouts.size());
  for (const PixelLayout& layout : kLayouts) names.emplace_back(layout.name);
  return names;
}

PixelFormat PixelFormatNamed(std::string_view name) {
  const auto* found = std::ranges::find(kLayouts, name, &PixelLayout::name);
  if (found == kLayouts.end()) throw Error(ErrorCode::InvalidArgument, UnknownName("format", name, PixelFormatNames()));
  return static_cast<PixelFormat>(found - kLayouts.begin());
}

bool IsPictureSize(int64_t width, int64_t height) {
  return std::min(width, height) >= 1 && std::max(width, height) <= Limits::kPictureSide &&
         width * height <= Limits::kPicturePixels;
}

void CheckPictureSize(int64_t width, int64_t height) {
  if (!IsPictureSize(width, height)) {
    Fail(ErrorCode::InvalidArgument, "a picture of {}x{} is outside the limits: 1 to {} a side, and {} pixels in all",
         width, height, Limits::kPictureSide, Limits::kPicturePixels);
  }
}

}  // namespace MxBase
