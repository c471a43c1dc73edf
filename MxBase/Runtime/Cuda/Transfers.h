#pragma once

#include <cuda_runtime_api.h>

#include "MxBase/Runtime/Tensor.h"

// The tensors are not empty, lie in the current GPU's memory or in pinned memory, and may have any strides.
namespace MxBase {

void QueueCopy(const Tensor& from, const Tensor& to, cudaStream_t stream);
void QueueFill(const Tensor& tensor, const std::byte* element, cudaStream_t stream);

}  // namespace MxBase
