#pragma once

#include <cuda_runtime_api.h>

#include <string_view>

namespace MxBase {

/// Throws unless `status` is success. `what` completes "cannot ...", as in "launch resize".
void CheckCuda(cudaError_t status, std::string_view what);

/// For clean-up, which cannot throw.
void WarnIfCudaFailed(cudaError_t status, std::string_view what) noexcept;

}  // namespace MxBase
