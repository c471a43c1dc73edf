#pragma once

#include <optional>
#include <span>

#include "MxBase/Core/Geometry.h"

namespace MxBase {

/// If most objects are off by the same amount from where they were expected, it is the camera that has moved.
std::optional<Point> CameraShift(std::span<const Point> offsets);

}  // namespace MxBase
