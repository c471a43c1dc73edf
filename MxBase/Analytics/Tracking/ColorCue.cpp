#include "MxBase/Analytics/Tracking/ColorCue.h"

#include <algorithm>
#include <cmath>
#include <numeric>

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

std::array<ColorCue::Place, ColorCue::kSamples> ColorCue::PlacesIn(const ImageDesc& picture, const Box& box) {
  static_assert(kSamples == size_t{3} * kBands * kRowsInBand * kColumns);
  const PixelLayout& layout = LayoutOf(picture.format);
  const Size size = picture.size;
  // The edges of a box are mostly background.
  std::array<int, kColumns> columns{};
  for (int i = 0; i < kColumns; ++i)
    columns[i] = Within(box.x0 + box.Width() * (0.3F + 0.1F * static_cast<float>(i)), size.width);
  std::array<Place, kSamples> places{};
  Place* next = places.data();
  for (size_t c = 0; c < 3; ++c) {
    const ComponentLayout& component = layout.components[std::min(c, layout.componentCount - 1)];
    for (int i = 0; i < kBands * kRowsInBand; ++i) {
      const int y = Within(box.y0 + box.Height() * (0.12F + 0.05F * static_cast<float>(i)), size.height);
      for (const int x : columns)
        *next++ = {static_cast<int32_t>(component.plane), y >> component.shiftY, component.ByteOf(x)};
    }
  }
  return places;
}

ColorCue ColorCue::Of(const Image& picture, const Box& box) {
  std::array<const uint8_t*, 3> pixels{};
  for (size_t i = 0; i < picture.Planes().size(); ++i) pixels[i] = picture.Planes()[i].Data<uint8_t>();
  std::array<uint8_t, kSamples> samples{};
  std::ranges::transform(PlacesIn(picture.Desc(), box), samples.begin(), [&](const Place& place) {
    return pixels[place[0]][place[1] * picture.Planes()[place[0]].ByteStrides()[0] + place[2]];
  });
  return OfSamples(picture.Desc().format, samples);
}

ColorCue ColorCue::OfSamples(PixelFormat format, std::span<const uint8_t, kSamples> samples) {
  const PixelLayout& layout = LayoutOf(format);
  const uint8_t* row = samples.data();
  ColorCue cue;
  for (size_t c = 0; c < 3; ++c) {
    for (int i = 0; i < kBands * kRowsInBand; ++i, row += kColumns) {
      const int sum = std::accumulate(row, row + kColumns, 0);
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
