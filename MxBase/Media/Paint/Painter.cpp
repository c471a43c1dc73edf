#include "MxBase/Media/Paint/Painter.h"

#include <iconv.h>

#include <algorithm>
#include <clocale>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "MxBase/Ops/Color.h"
#include "MxBase/Ops/OpenCv/Mat.h"
#include "MxBase/Runtime/PixelLayout.h"

namespace MxBase {
namespace {

constexpr int kFont = cv::FONT_HERSHEY_SIMPLEX;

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

// The font has only ASCII, and would show "vélo" as "v??lo". iconv knows look-alikes only in a UTF-8 locale.
std::string InAscii(std::string text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 128; })) return text;
  static locale_t const kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t const before = uselocale(kUtf8);
  iconv_t converter = iconv_open("ASCII//TRANSLIT", "UTF-8");
  std::string ascii(4 * text.size(), '\0');
  char* in = text.data();
  char* out = ascii.data();
  size_t inLeft = text.size();
  size_t outLeft = ascii.size();
  iconv(converter, &in, &inLeft, &out, &outLeft);
  iconv_close(converter);
  uselocale(before);
  ascii.resize(ascii.size() - outLeft);
  return ascii;
}

}  // namespace

bool Painter::CanPaint(PixelFormat format) {
  const PixelLayout& layout = LayoutOf(format);
  return layout.yuv ? layout.PlaneCount() > 1 : layout.componentCount == 3;
}

Painter::Painter(const Image& picture)
    : picture_(picture),
      lineWidth_(std::max(2, Even(ShorterSide(picture) / 300.0))),
      fontScale_(std::max(0.4, ShorterSide(picture) / 1400.0)) {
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

void Painter::Label(const std::string& text, float x, float y, const Rgb& color) {
  const std::string shown = InAscii(text);
  const cv::Size extent = cv::getTextSize(shown, kFont, fontScale_, Stroke(), nullptr);
  const Size size = picture_.Desc().size;
  Rect tag{0, 0, Even(extent.width + 2.0 * lineWidth_), LabelHeight()};
  tag.x = std::max(0, std::min(Even(x), Even(size.width - tag.width - 1)));
  tag.y = std::max(0, Even(y) - tag.height);
  Fill(tag, color);
  // The first plane is luma, or else all of RGB, and black has the same value in each of its channels.
  cv::Mat plane = MatOf(picture_.Planes()[0]);
  cv::putText(plane, shown, {tag.x + lineWidth_, tag.y + lineWidth_ + extent.height}, kFont, fontScale_,
              cv::Scalar::all(SamplesOf({})[0]), Stroke(), cv::LINE_AA);
}

void Painter::LabelsAbove(const std::vector<std::string>& lines, Point corner, const Rgb& color) {
  LabelsBelow(lines, {corner.x, corner.y - static_cast<float>(LabelHeight() * std::ssize(lines))}, color);
}

void Painter::LabelsBelow(const std::vector<std::string>& lines, Point corner, const Rgb& color) {
  const auto height = static_cast<float>(LabelHeight());
  float y = std::max(0.0F, std::min(corner.y, Bounds().y1 - height * static_cast<float>(lines.size())));
  for (const std::string& line : lines) {
    y += height;
    Label(line, corner.x, y, color);
  }
}

int Painter::Stroke() const {
  return std::max(1, static_cast<int>(fontScale_ * 2));
}

int Painter::LabelHeight() const {
  int descent = 0;
  const int ascent = cv::getTextSize("M", kFont, fontScale_, Stroke(), &descent).height;
  return Even(ascent + descent + lineWidth_);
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
  return static_cast<float>(cv::getTextSize("M", kFont, fontScale_, 1, nullptr).height);
}

}  // namespace MxBase
