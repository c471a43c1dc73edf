#include "MxBase/PostProcess/Masks.h"

#include <algorithm>

namespace MxBase {

Mask OutlineIn(const Box& box, std::span<const float> weights, const Tensor& planes, Size input,
               const Mapping& toSource) {
  const auto width = static_cast<int>(planes.GetShape()[3]);
  const auto height = static_cast<int>(planes.GetShape()[2]);
  const auto* values = planes.Data<float>();
  const auto sumAt = [&](int x, int y) {
    const float* cell = values + ptrdiff_t{std::clamp(y, 0, height - 1)} * width + std::clamp(x, 0, width - 1);
    double sum = 0;
    for (size_t p = 0; p < weights.size(); ++p) sum += weights[p] * cell[p * width * height];
    return sum;
  };
  const Mapping toInput = Mapping::Between({0, 0, width, height}, {0, 0, input.width, input.height});
  // A box does not start on the grid, so the nearest cell would shift the outline by up to half of one.
  return SampleMask(box, toInput.Then(toSource), [&](double x, double y) {
    const auto left = static_cast<int>(std::floor(x - 0.5));
    const auto top = static_cast<int>(std::floor(y - 0.5));
    const auto across = [&](int row) { return std::lerp(sumAt(left, row), sumAt(left + 1, row), x - 0.5 - left); };
    return static_cast<uint16_t>(std::lerp(across(top), across(top + 1), y - 0.5 - top) > 0);
  });
}

}  // namespace MxBase
