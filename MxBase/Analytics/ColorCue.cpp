#include "MxBase/Analytics/ColorCue.h"

#include <cmath>

#include "MxBase/Runtime/PixelLayout.h"

namespace MxBase {
namespace {

constexpr int kBands = 4;
constexpr int kRowsInBand = 4;
constexpr int kColumns = 5;
// Chroma varies far less than brightness does, and less with the light.
constexpr float kChromaWeight = 3;

int Within(float position, int size) {
  return static_cast<int>(std::clamp(position, 0.0F, static_cast<float>(size - 1)));
}

}  // namespace

ColorCue ColorCue::Of(const Image& picture, const Box& box) {
  const PixelLayout& layout = LayoutOf(picture.Desc().format);
  const Size size = picture.Desc().size;
  // The edges of a box are mostly background.
  std::array<int, kColumns> columns{};
  for (int i = 0; i < kColumns; ++i)
    columns[i] = Within(box.x0 + box.Width() * (0.3F + 0.1F * static_cast<float>(i)), size.width);
  ColorCue cue;
  for (size_t c = 0; c < 3; ++c) {
    const ComponentLayout& component = layout.components[std::min(c, layout.componentCount - 1)];
    const Tensor& plane = picture.Planes()[component.plane];
    const uint8_t* pixels = plane.Data<uint8_t>();
    for (int i = 0; i < kBands * kRowsInBand; ++i) {
      const int y = Within(box.y0 + box.Height() * (0.12F + 0.05F * static_cast<float>(i)), size.height);
      const uint8_t* row = pixels + (y >> component.shiftY) * plane.ByteStrides()[0];
      int sum = 0;
      for (const int x : columns) sum += row[component.ByteOf(x)];
      cue.levels[i / kRowsInBand * 3 + c] += static_cast<float>(sum) / (kRowsInBand * kColumns);
    }
  }
  for (int band = 0; band < kBands; ++band) {
    float* level = &cue.levels[band * 3];
    const float luma = layout.yuv ? level[0] : 0.3F * level[0] + 0.59F * level[1] + 0.11F * level[2];
    const float blue = layout.yuv ? level[1] - 128 : 0.56F * (level[2] - luma);
    const float red = layout.yuv ? level[2] - 128 : 0.71F * (level[0] - luma);
    level[0] = luma;
    level[1] = kChromaWeight * blue;
    level[2] = kChromaWeight * red;
  }
  return cue;
}

float ColorCue::DistanceTo(const ColorCue& other) const {
  float sum = 0;
  for (size_t i = 0; i < levels.size(); ++i) sum += std::abs(levels[i] - other.levels[i]);
  return sum / static_cast<float>(levels.size());
}

void ColorCue::MoveToward(const ColorCue& other, float share) {
  for (size_t i = 0; i < levels.size(); ++i) levels[i] += share * (other.levels[i] - levels[i]);
}

}  // namespace MxBase
