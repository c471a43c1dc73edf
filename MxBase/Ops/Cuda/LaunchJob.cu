// All that a GPU runs and the host does not: the kernels themselves are in Ops/Gpu.
#include "MxBase/Ops/Gpu/Job.h"
#include "MxBase/Runtime/Cuda/CudaStatus.h"

namespace MxBase::Gpu {
namespace {

__device__ Dim DimOf(uint3 index) {
  return {static_cast<int>(index.x), static_cast<int>(index.y), static_cast<int>(index.z)};
}

// Without __grid_constant__, each thread would copy a job whose arrays it indexes.
template <typename Kind>
__global__ void __launch_bounds__(kBlockThreads) RunJob(const __grid_constant__ Kind job) {
  job({DimOf(blockIdx), DimOf(threadIdx)});
}

template <typename Kind>
void Launch(const Kind& job, cudaStream_t stream) {
  const auto [blocks, threads] = job.LaunchGrid();
  void* arguments[] = {const_cast<Kind*>(&job)};
  CheckCuda(cudaLaunchKernel(RunJob<Kind>, dim3(blocks.x, blocks.y, blocks.z), dim3(threads.x, threads.y, threads.z),
                             arguments, 0, stream),
            "launch an operator's kernel");
}

}  // namespace

void LaunchJob(const Job& job, CUstream_st* stream) {
  std::visit([stream](const auto& kind) { Launch(kind, stream); }, job);
}

}  // namespace MxBase::Gpu
