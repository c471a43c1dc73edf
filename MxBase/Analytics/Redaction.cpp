#include "MxBase/Analytics/Redaction.h"

#include <cmath>
#include <cstdint>

#include "MxBase/Runtime/PixelLayout.h"

namespace MxBase {
namespace {

// The samples of one component inside a rectangle.
struct Patch {
  uint8_t* first;
  int64_t rowStep;
  int64_t step;
  Size size;
};

std::vector<float> CellMeans(const Patch& patch, Size grid) {
  std::vector<float> means;
  const auto [width, height] = patch.size;
  for (int row = 0; row < grid.height; ++row) {
    for (int column = 0; column < grid.width; ++column) {
      const int x0 = column * width / grid.width;
      const int x1 = (column + 1) * width / grid.width;
      const int y0 = row * height / grid.height;
      const int y1 = (row + 1) * height / grid.height;
      int64_t sum = 0;
      for (int y = y0; y < y1; ++y) {
        for (int x = x0; x < x1; ++x) sum += patch.first[y * patch.rowStep + x * patch.step];
      }
      means.push_back(static_cast<float>(sum) / static_cast<float>((x1 - x0) * (y1 - y0)));
    }
  }
  return means;
}

// A sample takes its value from two neighboring cells.
struct Blend {
  int first = 0;
  int second = 0;
  float share = 0;
};

Blend BlendAt(int sample, int samples, int cells, Redaction method) {
  const float place = (static_cast<float>(sample) + 0.5F) * static_cast<float>(cells) / static_cast<float>(samples);
  if (method == Redaction::Pixelate) return {static_cast<int>(place), static_cast<int>(place), 0};
  const float between = std::max(place - 0.5F, 0.0F);
  const int first = static_cast<int>(between);
  return {first, std::min(first + 1, cells - 1), between - static_cast<float>(first)};
}

// A blur that is spread from the means holds no more than they do. A Gaussian one can be partly undone.
void Spread(const std::vector<float>& means, Size grid, Redaction method, const Patch& patch) {
  std::vector<float> rows;
  const int width = patch.size.width;
  for (int row = 0; row < grid.height; ++row) {
    for (int x = 0; x < width; ++x) {
      const Blend blend = BlendAt(x, width, grid.width, method);
      rows.push_back(
          std::lerp(means[row * grid.width + blend.first], means[row * grid.width + blend.second], blend.share) + 0.5F);
    }
  }
  for (int y = 0; y < patch.size.height; ++y) {
    const Blend blend = BlendAt(y, patch.size.height, grid.height, method);
    const float* above = &rows[blend.first * width];
    const float* below = &rows[blend.second * width];
    uint8_t* out = patch.first + y * patch.rowStep;
    const int64_t step = patch.step;
    for (int x = 0; x < width; ++x)
      out[x * step] = static_cast<uint8_t>(above[x] + blend.share * (below[x] - above[x]));
  }
}

}  // namespace

void Redact(const Image& picture, const Box& box, Redaction method, int cells) {
  constexpr float kSmallestCell = 4;
  const Size size = picture.Desc().size;
  const Box inside = Intersection(box, {0, 0, static_cast<float>(size.width), static_cast<float>(size.height)});
  if (!(inside.Area() > 0)) return;
  // The whole box sets the size of a cell, so that what is half out of the picture shows no finer detail.
  const float cell = std::max(std::max(box.Width(), box.Height()) / static_cast<float>(cells), kSmallestCell);
  const auto count = [&](float length) { return std::max(1, static_cast<int>(length / cell + 0.25F)); };
  const Size grid{count(inside.Width()), count(inside.Height())};

  const PixelLayout& layout = LayoutOf(picture.Desc().format);
  for (size_t c = 0; c < layout.componentCount; ++c) {
    const ComponentLayout& component = layout.components[c];
    const Tensor& plane = picture.Planes()[component.plane];
    const int x0 = static_cast<int>(inside.x0);
    const int y0 = static_cast<int>(inside.y0) >> component.shiftY;
    const int lastX = (static_cast<int>(std::ceil(inside.x1)) - 1) >> component.shiftX;
    const int lastY = (static_cast<int>(std::ceil(inside.y1)) - 1) >> component.shiftY;
    const int64_t rowStep = plane.ByteStrides()[0];
    const Patch patch{plane.Data<uint8_t>() + y0 * rowStep + component.ByteOf(x0),
                      rowStep,
                      component.step,
                      {lastX + 1 - (x0 >> component.shiftX), lastY + 1 - y0}};
    Spread(CellMeans(patch, grid), grid, method, patch);
  }
}

}  // namespace MxBase
