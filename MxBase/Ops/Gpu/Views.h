#pragma once

#include <span>

#include "MxBase/Core/Geometry.h"
#include "MxBase/Ops/Gpu/PixelJobs.h"
#include "MxBase/Runtime/PixelLayout.h"

// The library's types as a job holds them.
namespace MxBase::Gpu {

inline Region RegionOf(const Rect& rect) {
  return {rect.x, rect.y, rect.width, rect.height};
}

/// Gray is three times the same component.
inline Planes PlanesOf(PixelFormat format, std::span<const Tensor> tensors) {
  const PixelLayout& layout = LayoutOf(format);
  const auto size = static_cast<int>(SizeOf(tensors[0].Type()));
  Planes planes;
  for (size_t c = 0; c < std::size(planes.components); ++c) {
    const ComponentLayout& component = layout.components[std::min(c, layout.componentCount - 1)];
    const Tensor& plane = tensors[component.plane];
    planes.components[c] = {plane.Data<uint8_t>() + component.offset * size, plane.ByteStrides()[0],
                            component.step * size, static_cast<int16_t>(component.shiftX),
                            static_cast<int16_t>(component.shiftY)};
  }
  return planes;
}

}  // namespace MxBase::Gpu
