#include "MxBase/Media/Paint/Painter.h"

#include <algorithm>

#include <cmath>
#include <opencv2/imgproc.hpp>

#include "MxBase/Media/Paint/Lettering.h"
#include "MxBase/Ops/Color.h"
#include "MxBase/Ops/OpenCv/Mat.h"
#include "MxBase/Runtime/PixelLayout.h"

namespace MxBase {
namespace {

// Edges on even pixels cover whole chroma samples, so colors do not bleed.
int Even(double value) {
  return 2 * static_cast<int>(std::lround(value / 2));
}

// OpenCV takes fixed-point coordinates.
constexpr int kFractionBits = 3;

int Fixed(float position, int shift) {
  return static_cast<int>(std::clamp(position, -1e6F, 1e6F) * static_cast<float>(1 << (kFractionBits - shift)));
}

// OpenCV counts from the middle of the first sample, and we from its corner.
cv::Point Fixed(Point point, int shiftX, int shiftY) {
  constexpr int kHalf = 1 << (kFractionBits - 1);
  return {Fixed(point.x, shiftX) - kHalf, Fixed(point.y, shiftY) - kHalf};
}

int ShorterSide(const Image& picture) {
  return std::min(picture.Desc().size.width, picture.Desc().size.height);
}

}  // namespace

bool Painter::CanPaint(PixelFormat format) {
  const PixelLayout& layout = LayoutOf(format);
  return layout.yuv ? layout.PlaneCount() > 1 : layout.componentCount == 3;
}

Painter::Painter(const Image& picture)
    : picture_(picture),
      lineWidth_(std::max(2, Even(ShorterSide(picture) / 300.0))),
      labelHeight_(std::max(16, Even(ShorterSide(picture) / 36.0))),
      places_(picture.Desc().size) {
  KeepOpenCvSingleThreaded();
}

Box Painter::Bounds() const {
  const Size size = picture_.Desc().size;
  return {0, 0, static_cast<float>(size.width), static_cast<float>(size.height)};
}

void Painter::Outline(const Box& box, const Rgb& color) {
  const int x = Even(box.x0);
  const int y = Even(box.y0);
  const int width = std::max(Even(box.x1) - x, lineWidth_);
  const int height = std::max(Even(box.y1) - y, lineWidth_);
  Fill({x, y, width, lineWidth_}, color);
  Fill({x, y + height - lineWidth_, width, lineWidth_}, color);
  Fill({x, y, lineWidth_, height}, color);
  Fill({x + width - lineWidth_, y, lineWidth_, height}, color);
}

void Painter::LabelsAbove(const std::vector<std::string>& lines, Point corner, const Rgb& color) {
  LabelsBelow(lines, {corner.x, corner.y - static_cast<float>(labelHeight_ * std::ssize(lines))}, color);
}

void Painter::LabelsBelow(const std::vector<std::string>& lines, Point corner, const Rgb& color) {
  // Any further, and it would seem to belong to something else.
  constexpr int kReachInLines = 3;
  const auto widthOf = [this](const Lettering& line) { return Even(line.size.width + 2.0 * lineWidth_); };
  std::vector<std::shared_ptr<const Lettering>> letterings;
  Rect stack{Even(std::clamp(corner.x, 0.0F, Bounds().x1)), Even(std::clamp(corner.y, 0.0F, Bounds().y1))};
  for (const std::string& line : lines) {
    stack.width = std::max(stack.width, widthOf(*letterings.emplace_back(Lettering::Of(line, labelHeight_))));
    stack.height += labelHeight_;
  }
  const std::optional<Rect> place = lines.empty() ? std::nullopt : places_.Take(stack, kReachInLines * labelHeight_);
  if (!place) return;
  for (int y = place->y; const auto& lettering : letterings) {
    Fill({place->x, y, widthOf(*lettering), labelHeight_}, color);
    Write(*lettering, place->x + lineWidth_, y);
    y += labelHeight_;
  }
}

// The first plane is luma, or else all of RGB, and black has the same value in each of its channels.
void Painter::Write(const Lettering& lettering, int x, int y) {
  cv::Mat plane = MatOf(picture_.Planes()[0]);
  const auto black = static_cast<int>(SamplesOf({})[0]);
  const int channels = plane.channels();
  const int bytes = std::min(lettering.size.width, plane.cols - x) * channels;
  for (int row = 0; row < std::min(lettering.size.height, plane.rows - y); ++row) {
    const uint8_t* ink = lettering.ink.data() + ptrdiff_t{row} * lettering.size.width;
    uint8_t* pixels = plane.ptr(y + row) + ptrdiff_t{x} * channels;
    for (int i = 0; i < bytes; ++i) pixels[i] += (black - pixels[i]) * ink[i / channels] / 255;
  }
}

std::array<double, 3> Painter::SamplesOf(const Rgb& color) const {
  const ImageDesc& desc = picture_.Desc();
  return LayoutOf(desc.format).yuv ? RgbToYuv(color, desc.matrix, desc.range) : color;
}

template <typename Paint>
void Painter::ForEachPlane(const Rgb& color, const Paint& paint) {
  const PixelLayout& layout = LayoutOf(picture_.Desc().format);
  const std::array<double, 3> samples = SamplesOf(color);
  for (size_t plane = 0; plane < layout.PlaneCount(); ++plane) {
    cv::Scalar value;
    for (size_t c = 0; c < samples.size(); ++c) {
      if (layout.components[c].plane == plane) value[layout.components[c].offset] = samples[c];
    }
    cv::Mat pixels = MatOf(picture_.Planes()[plane]);
    paint(pixels, value, layout.OfPlane(plane).shiftX, layout.OfPlane(plane).shiftY);
  }
}

void Painter::Fill(const Rect& rect, const Rgb& color) {
  ForEachPlane(color, [&](cv::Mat& pixels, const cv::Scalar& value, int shiftX, int shiftY) {
    cv::rectangle(pixels, cv::Rect(rect.x >> shiftX, rect.y >> shiftY, rect.width >> shiftX, rect.height >> shiftY),
                  value, cv::FILLED);
  });
}

void Painter::Path(const std::vector<Point>& points, const Rgb& color) {
  ForEachPlane(color, [&](cv::Mat& pixels, const cv::Scalar& value, int shiftX, int shiftY) {
    std::vector<cv::Point> scaled;
    scaled.reserve(points.size());
    for (const Point& point : points) scaled.push_back(Fixed(point, shiftX, shiftY));
    cv::polylines(pixels, scaled, false, value, std::max(1, lineWidth_ >> shiftX), cv::LINE_AA, kFractionBits);
  });
}

void Painter::Dot(Point center, float largestRadius, const Rgb& color) {
  const float radius = std::clamp(largestRadius, 0.75F, 1.25F * static_cast<float>(lineWidth_));
  ForEachPlane(color, [&](cv::Mat& pixels, const cv::Scalar& value, int shiftX, int shiftY) {
    cv::circle(pixels, Fixed(center, shiftX, shiftY), Fixed(radius, shiftX), value, cv::FILLED, cv::LINE_AA,
               kFractionBits);
  });
}

float Painter::TextHeight() const {
  return 0.55F * static_cast<float>(labelHeight_);
}

}  // namespace MxBase
