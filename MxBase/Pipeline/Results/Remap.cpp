#include "MxBase/Pipeline/Results/Remap.h"

#include <cmath>

namespace MxBase {

void Remap(const Mapping& mapping, Object& object) {
  object.box = mapping(object.box);
  if (object.corners) object.corners = Mapped(mapping, *object.corners);
  for (Keypoint& point : object.keypoints) {
    point = {static_cast<float>(mapping.X(point.x, point.y)), static_cast<float>(mapping.Y(point.x, point.y)),
             point.score};
  }
  for (auto& [stage, mask] : object.attributes.masks) Remap(mapping, mask);
  for (Object& child : object.objects) Remap(mapping, child);
}

void Remap(const Mapping& mapping, Mask& mask) {
  const bool upright = mapping.xy == 0 && mapping.yx == 0 && mapping.xx > 0 && mapping.yy > 0;
  if (upright || mask.cells.empty() || mask.box.Area() == 0) {
    mask.box = mapping(mask.box);
    return;
  }
  const auto cellsToBox = [](const Mask& of) {
    return Mapping{.xx = static_cast<double>(of.box.Width()) / of.size.width,
                   .dx = of.box.x0,
                   .yy = static_cast<double>(of.box.Height()) / of.size.height,
                   .dy = of.box.y0};
  };
  const bool onItsSide = std::abs(mapping.xy) > std::abs(mapping.xx);
  Mask turned{mapping(mask.box), onItsSide ? Size{mask.size.height, mask.size.width} : mask.size};
  const Mapping toOldCell = cellsToBox(turned).Then(mapping.Inverse()).Then(cellsToBox(mask).Inverse());
  turned.cells.reserve(mask.cells.size());
  for (int row = 0; row < turned.size.height; ++row) {
    for (int column = 0; column < turned.size.width; ++column) {
      const double x = toOldCell.X(column + 0.5, row + 0.5);
      const double y = toOldCell.Y(column + 0.5, row + 0.5);
      const bool inside = x >= 0 && y >= 0 && x < mask.size.width && y < mask.size.height;
      turned.cells.push_back(inside ? mask.cells[static_cast<size_t>(y) * mask.size.width + static_cast<size_t>(x)]
                                    : 0);
    }
  }
  mask = std::move(turned);
}

}  // namespace MxBase
