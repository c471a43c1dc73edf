#include "MxBase/Runtime/Cuda/CudaStatus.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Log.h"

namespace MxBase {

void CheckCuda(cudaError_t status, std::string_view what) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the check after this thread's next launch would report it again.
  Fail(status == cudaErrorMemoryAllocation ? ErrorCode::OutOfMemory : ErrorCode::Internal, "CUDA cannot {}: {} ({})",
       what, cudaGetErrorString(status), cudaGetErrorName(status));
}

void WarnIfCudaFailed(cudaError_t status, std::string_view what) noexcept {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  // As the process ends, CUDA frees everything itself.
  if (status != cudaErrorCudartUnloading)
    Log(LogLevel::Warning, "CUDA cannot {}: {}", what, cudaGetErrorString(status));
}

}  // namespace MxBase
