#pragma once

#include "MxBase/Core/Mapping.h"
#include "MxBase/Core/Object.h"

namespace MxBase {

/// Takes every position into another picture, those of nested objects too.
void Remap(const Mapping& mapping, Object& object);
void Remap(const Mapping& mapping, Mask& mask);

}  // namespace MxBase
