#include "MxBase/Runtime/Cuda/Transfers.h"

#include "MxBase/Runtime/Cuda/CudaStatus.h"
#include "MxBase/Runtime/Cuda/WordWalk.h"
#include "MxBase/Runtime/TensorStorage.h"

namespace MxBase {

void QueueCopy(const Tensor& from, const Tensor& to, cudaStream_t stream) {
  const DeviceAccess access;
  if (from.IsContiguous() && to.IsContiguous()) {
    CheckCuda(cudaMemcpyAsync(to.Data(), from.Data(), to.Desc().ByteSize(), cudaMemcpyDefault, stream), "copy");
  } else {
    CheckCuda(static_cast<cudaError_t>(LaunchWalk(PlanCopy(from, to), stream)), "copy a strided tensor");
  }
}

void QueueFill(const Tensor& tensor, const std::byte* element, cudaStream_t stream) {
  const DeviceAccess access;
  CheckCuda(static_cast<cudaError_t>(LaunchWalk(PlanFill(tensor, element), stream)), "fill a tensor");
}

}  // namespace MxBase
