#pragma once

#include "MxBase/Runtime/Tensor.h"

namespace MxBase {

/// Fills `to` from elements that lie `byteStrides` apart. Zero strides repeat an element; negative ones reverse.
void CopyStrided(const std::byte* from, const Shape& byteStrides, const Tensor& to);

}  // namespace MxBase
