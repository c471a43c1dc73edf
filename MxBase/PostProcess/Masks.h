#pragma once

#include <cmath>

#include "MxBase/Core/Mapping.h"
#include "MxBase/Core/Object.h"

namespace MxBase {

/// An upright mask over `box` of the source, from a model's grid that `gridToSource` may turn. `classify` takes the
/// center of a cell, in the grid's units, and gives the cell's value.
template <typename Classify>
Mask SampleMask(const Box& box, const Mapping& gridToSource, Classify classify) {
  const double cell = std::sqrt(std::abs(gridToSource.xx * gridToSource.yy - gridToSource.xy * gridToSource.yx));
  const auto cells = [&](float length) { return std::max(static_cast<int>(std::lround(length / cell)), 1); };
  Mask mask{box, {cells(box.Width()), cells(box.Height())}};
  const double width = static_cast<double>(box.Width()) / mask.size.width;
  const double height = static_cast<double>(box.Height()) / mask.size.height;
  const Mapping toGrid = Mapping{width, 0, box.x0, 0, height, box.y0}.Then(gridToSource.Inverse());
  for (int y = 0; y < mask.size.height; ++y) {
    for (int x = 0; x < mask.size.width; ++x)
      mask.cells.push_back(classify(toGrid.X(x + 0.5, y + 0.5), toGrid.Y(x + 0.5, y + 0.5)));
  }
  return mask;
}

}  // namespace MxBase
