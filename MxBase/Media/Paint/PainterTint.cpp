#include <algorithm>
#include <cmath>

#include "MxBase/Media/Paint/Painter.h"
#include "MxBase/Runtime/PixelLayout.h"

namespace MxBase {
namespace {

// A sample lies between the middles of two cells.
struct Tap {
  int sample = 0;
  int first = 0;
  int second = 0;
  float share = 0;
};

// For the samples of one axis whose middles are from `from` to `to`, in pixels.
std::vector<Tap> TapsOf(float from, float to, int cells, int shift, int64_t samples) {
  const auto pixels = static_cast<float>(1 << shift);
  const auto firstPast = [&](float edge) {
    return static_cast<int>(std::clamp(std::ceil(edge / pixels - 0.5F), 0.0F, static_cast<float>(samples)));
  };
  std::vector<Tap> taps;
  for (int sample = firstPast(from), end = firstPast(to); sample < end; ++sample) {
    const float place = ((static_cast<float>(sample) + 0.5F) * pixels - from) / (to - from);
    const float between = std::max(place * static_cast<float>(cells) - 0.5F, 0.0F);
    const int first = std::min(static_cast<int>(between), cells - 1);
    taps.push_back({sample, first, std::min(first + 1, cells - 1), between - static_cast<float>(first)});
  }
  return taps;
}

// The value with the most weight among four cells, which rounds off the steps of a coarse grid.
uint16_t Vote(const std::array<uint16_t, 4>& cells, float right, float down) {
  if (cells[0] == cells[1] && cells[0] == cells[2] && cells[0] == cells[3]) return cells[0];
  const std::array weights{(1 - right) * (1 - down), right * (1 - down), (1 - right) * down, right * down};
  std::array<float, 4> votes{};
  for (size_t i = 0; i < cells.size(); ++i) {
    for (size_t j = 0; j < cells.size(); ++j) votes[i] += cells[i] == cells[j] ? weights[j] : 0;
  }
  return cells[std::ranges::max_element(votes) - votes.begin()];
}

}  // namespace

void Painter::Tint(const Mask& mask, std::span<const Rgb> colors, double opacity) {
  if (mask.cells.empty() || !(mask.box.Area() > 0)) return;
  const int share = static_cast<int>(opacity * 256);
  const PixelLayout& layout = LayoutOf(picture_.Desc().format);
  for (size_t c = 0; c < layout.componentCount; ++c) {
    std::vector<int> paints;
    for (const Rgb& color : colors) paints.push_back(static_cast<int>(SamplesOf(color)[c] * share) + 128);
    const auto hues = static_cast<unsigned>(paints.size());
    const ComponentLayout component = layout.components[c];
    const Tensor& plane = picture_.Planes()[component.plane];
    const std::vector<Tap> columns =
        TapsOf(mask.box.x0, mask.box.x1, mask.size.width, component.shiftX, plane.GetShape()[1]);
    for (const Tap& y : TapsOf(mask.box.y0, mask.box.y1, mask.size.height, component.shiftY, plane.GetShape()[0])) {
      const uint16_t* above = &mask.cells[static_cast<size_t>(y.first) * mask.size.width];
      const uint16_t* below = &mask.cells[static_cast<size_t>(y.second) * mask.size.width];
      uint8_t* row = plane.Data<uint8_t>() + y.sample * plane.ByteStrides()[0] + component.offset;
      for (const Tap& x : columns) {
        const unsigned cell =
            Vote({above[x.first], above[x.second], below[x.first], below[x.second]}, x.share, y.share);
        if (cell == 0) continue;
        uint8_t& sample = row[x.sample * component.step];
        sample = static_cast<uint8_t>((sample * (256 - share) + paints[(cell - 1) % hues]) >> 8);
      }
    }
  }
}

}  // namespace MxBase
