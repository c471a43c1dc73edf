#include "MxBase/Analytics/Motion/Blocks.h"

#include <algorithm>
#include <numeric>

namespace MxBase {
namespace {

constexpr int kBlocksAlong = 240;

// The first plane holds the luma, or else all channels, whose mean will do.
template <typename Level>
Blocks MeansOf(const Image& picture, Level levelOf) {
  const Tensor& plane = picture.Planes()[0];
  const auto [width, height] = picture.Desc().size;
  const int side = std::min({std::max(2, (std::max(width, height) + kBlocksAlong / 2) / kBlocksAlong), width, height});
  const auto bytesAcross = static_cast<int>(side * plane.GetShape()[2]);
  // In a large square, every other row tells as much.
  const int rowStep = side >= 8 && side % 2 == 0 ? 2 : 1;
  const float share = static_cast<float>(rowStep) / static_cast<float>(side * bytesAcross);
  Blocks blocks{{width / side, height / side}};
  blocks.levels.reserve(static_cast<size_t>(blocks.grid.width) * blocks.grid.height);
  std::vector<uint16_t> columns(static_cast<size_t>(blocks.grid.width) * bytesAcross);
  for (int row = 0; row < blocks.grid.height; ++row) {
    std::ranges::fill(columns, 0);
    for (int y = row * side; y < (row + 1) * side; y += rowStep) {
      const uint8_t* line = plane.Data<uint8_t>() + y * plane.ByteStrides()[0];
      std::transform(columns.begin(), columns.end(), line, columns.begin(),
                     [&](uint16_t sum, uint8_t value) { return sum + levelOf(value); });
    }
    for (auto first = columns.begin(); first != columns.end(); first += bytesAcross)
      blocks.levels.push_back(
          static_cast<uint8_t>(share * static_cast<float>(std::accumulate(first, first + bytesAcross, 0))));
  }
  return blocks;
}

}  // namespace

Blocks Blocks::Brightness(const Image& picture) {
  return MeansOf(picture, [](uint8_t value) { return value; });
}

Blocks Blocks::AwayFromGray(const Image& picture) {
  return MeansOf(picture, [](uint8_t value) {
    return static_cast<uint8_t>(std::max<uint8_t>(value, 128) - std::min<uint8_t>(value, 128));
  });
}

}  // namespace MxBase
