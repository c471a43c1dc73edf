#include "MxBase/Analytics/Tracking/Backdrop.h"

#include <algorithm>
#include <cmath>

#include "MxBase/Analytics/Durations.h"
#include "MxBase/Runtime/PixelLayout.h"

namespace MxBase {
namespace {

constexpr size_t kCells = size_t{Backdrop::kColumns} * Backdrop::kRows;
constexpr float kLeastDifference = 20;
constexpr float kBareContrast = 0.15F;
// When this share of the picture differs, the camera has moved or the light has changed.
constexpr float kUpheaval = 0.3F;
constexpr float kMemorySeconds = 5;
constexpr float kFewestSeconds = 0.5F;
constexpr int kFewestCells = 4;

struct Grid {
  int32_t plane = 0;
  std::array<int32_t, Backdrop::kRows> rows{};
  std::array<int32_t, Backdrop::kColumns> bytes{};
};

Grid GridOver(const ImageDesc& picture, const Box& area) {
  const PixelLayout& layout = LayoutOf(picture.format);
  // Green stands in for brightness.
  const ComponentLayout& component = layout.components[layout.yuv || layout.componentCount < 3 ? 0 : 1];
  const auto pixel = [](float from, float length, int index, int count, int limit) {
    const float position = from + length * (static_cast<float>(index) + 0.5F) / static_cast<float>(count);
    return static_cast<int>(std::clamp(position, 0.0F, static_cast<float>(limit - 1)));
  };
  Grid grid{static_cast<int32_t>(component.plane)};
  for (int i = 0; i < Backdrop::kRows; ++i)
    grid.rows[i] = pixel(area.y0, area.Height(), i, Backdrop::kRows, picture.size.height);
  for (int i = 0; i < Backdrop::kColumns; ++i)
    grid.bytes[i] = component.ByteOf(pixel(area.x0, area.Width(), i, Backdrop::kColumns, picture.size.width));
  return grid;
}

}  // namespace

std::vector<std::array<int32_t, 3>> Backdrop::PlacesIn(const ImageDesc& picture, const Box& area) {
  const Grid grid = GridOver(picture, area);
  std::vector<std::array<int32_t, 3>> places;
  places.reserve(kCells);
  for (const int32_t row : grid.rows) {
    for (const int32_t byte : grid.bytes) places.push_back({grid.plane, row, byte});
  }
  return places;
}

std::vector<uint8_t> Backdrop::SamplesOf(const Image& picture, const Box& area) {
  const Grid grid = GridOver(picture.Desc(), area);
  const Tensor& plane = picture.Planes()[grid.plane];
  std::vector<uint8_t> samples(kCells);
  uint8_t* next = samples.data();
  for (const int32_t row : grid.rows) {
    const uint8_t* pixels = plane.Data<uint8_t>() + row * plane.ByteStrides()[0];
    for (const int32_t byte : grid.bytes) *next++ = pixels[byte];
  }
  return samples;
}

void Backdrop::Show(std::span<const uint8_t> samples, Size frame) {
  frame_ = frame;
  shown_.assign(samples.begin(), samples.end());
  if (shown_.empty()) return;
  levels_.resize(kCells);
  seconds_.resize(kCells);
}

std::optional<float> Backdrop::Contrast(const Box& box) const {
  if (shown_.empty()) return std::nullopt;
  // The edges of a box are mostly background.
  const float x = 0.2F * box.Width();
  const float y = 0.1F * box.Height();
  const Cells cells = CellsOf({box.x0 + x, box.y0 + y, box.x1 - x, box.y1 - y});
  constexpr int kMostAlongSide = 12;
  const int across = 1 + (cells.right - cells.left) / kMostAlongSide;
  const int down = 1 + (cells.bottom - cells.top) / kMostAlongSide;
  int all = 0;
  int known = 0;
  int different = 0;
  for (int row = cells.top; row < cells.bottom; row += down) {
    for (int column = cells.left; column < cells.right; column += across, ++all) {
      const size_t cell = row * kColumns + column;
      if (!Reaches(seconds_[cell], kFewestSeconds)) continue;
      ++known;
      different += Differs(cell) ? 1 : 0;
    }
  }
  if (known < kFewestCells || 2 * known < all) return std::nullopt;
  return static_cast<float>(different) / static_cast<float>(known);
}

bool Backdrop::IsBare(std::optional<float> contrast) {
  return contrast && *contrast < kBareContrast;
}

void Backdrop::Learn(float seconds, std::span<const Box> occupied) {
  if (shown_.empty() || seconds <= 0) return;
  std::array<uint8_t, kCells> hidden{};
  for (const Box& box : occupied) {
    const Cells cells = CellsOf(box);
    for (int row = cells.top; row < cells.bottom; ++row)
      std::fill_n(hidden.begin() + row * kColumns + cells.left, cells.right - cells.left, 1);
  }
  int open = 0;
  int different = 0;
  for (size_t cell = 0; cell < kCells; ++cell) {
    if (hidden[cell] != 0) continue;
    ++open;
    different += seconds_[cell] > 0 && Differs(cell) ? 1 : 0;
    seconds_[cell] = std::min(seconds_[cell] + seconds, std::max(seconds, kMemorySeconds));
    levels_[cell] += (static_cast<float>(shown_[cell]) - levels_[cell]) * seconds / seconds_[cell];
  }
  if (static_cast<float>(different) > kUpheaval * static_cast<float>(open)) std::ranges::fill(seconds_, 0.0F);
}

// Those whose points lie in it.
Backdrop::Cells Backdrop::CellsOf(const Box& box) const {
  const auto index = [](float position, int length, int count) {
    const auto most = static_cast<float>(count);
    return static_cast<int>(
        std::lround(std::fmin(std::fmax(position * most / static_cast<float>(length), 0.0F), most)));
  };
  const int left = index(box.x0, frame_.width, kColumns);
  const int top = index(box.y0, frame_.height, kRows);
  return {left, top, std::max(left, index(box.x1, frame_.width, kColumns)),
          std::max(top, index(box.y1, frame_.height, kRows))};
}

bool Backdrop::Differs(size_t cell) const {
  return std::abs(static_cast<float>(shown_[cell]) - levels_[cell]) > kLeastDifference;
}

}  // namespace MxBase
