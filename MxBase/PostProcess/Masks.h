#pragma once

#include <cmath>
#include <span>

#include "MxBase/Core/Mapping.h"
#include "MxBase/Core/Object.h"
#include "MxBase/Runtime/Tensor.h"

namespace MxBase {

/// An upright mask over `box` of the source, from a model's grid that `gridToSource` may turn. `classify` takes the
/// center of a cell, in the grid's units, and gives the cell's value.
template <typename Classify>
Mask SampleMask(const Box& box, const Mapping& gridToSource, Classify classify) {
  // As many cells as each side crosses in the grid, so that an upright grid is taken over cell for cell.
  const Mapping back = gridToSource.Inverse();
  const auto cells = [](double crossed) { return std::max(static_cast<int>(std::lround(crossed)), 1); };
  Mask mask{box,
            {cells(box.Width() * std::hypot(back.xx, back.yx)), cells(box.Height() * std::hypot(back.xy, back.yy))}};
  const double width = static_cast<double>(box.Width()) / mask.size.width;
  const double height = static_cast<double>(box.Height()) / mask.size.height;
  const Mapping toGrid = Mapping{width, 0, box.x0, 0, height, box.y0}.Then(back);
  for (int y = 0; y < mask.size.height; ++y) {
    for (int x = 0; x < mask.size.width; ++x)
      mask.cells.push_back(classify(toGrid.X(x + 0.5, y + 0.5), toGrid.Y(x + 0.5, y + 0.5)));
  }
  return mask;
}

/// Where in `box` a weighted sum of `planes` [1, weights, height, width], which span the model's input, is positive.
Mask OutlineIn(const Box& box, std::span<const float> weights, const Tensor& planes, Size input,
               const Mapping& toSource);

}  // namespace MxBase
