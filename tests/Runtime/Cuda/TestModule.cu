// The functions that the tests of the CUDA runtime launch.
#include <cooperative_groups.h>

#include "MxBase/Runtime/GpuKernelAbi.h"

template <typename T>
__device__ T& At(const MxTensor& tensor, int64_t i) {
  return *reinterpret_cast<T*>(static_cast<char*>(tensor.data) + i * tensor.byteStrides[0]);
}

// The arguments are two doubles.
MX_GPU_KERNEL(affine, 128) {
  const auto* arguments = static_cast<const double*>(launch.arguments);
  const MxTensor& in = launch.tensors[0];
  for (int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < in.shape[0]; i += gridDim.x * blockDim.x)
    At<float>(launch.tensors[1], i) = static_cast<float>(At<float>(in, i) * arguments[0] + arguments[1]);
}
MX_GPU_TILING_KEY(affine, 0xFFFFFFFFFFFFFFFE)

MX_GPU_KERNEL(mark, 32) {
  if (threadIdx.x == 0) At<int32_t>(launch.tensors[launch.inputCount], launch.blockOffset + blockIdx.x) = blockDim.x;
}
MX_GPU_TILING_KEY(mark, 0)

// The arguments begin with a pointer to a number.
MX_GPU_KERNEL(follow, 1) {
  At<int32_t>(launch.tensors[0], 0) = **static_cast<const int32_t* const*>(launch.arguments);
}

// Counts the bytes of its shared memory by filling and adding them.
MX_GPU_KERNEL(scratch, 256) {
  extern __shared__ unsigned char shared[];
  for (unsigned i = threadIdx.x; i < launch.scratchBytes; i += blockDim.x) shared[i] = 1;
  __syncthreads();
  int sum = 0;
  for (unsigned i = threadIdx.x; i < launch.scratchBytes; i += blockDim.x) sum += shared[launch.scratchBytes - 1 - i];
  atomicAdd(&At<int32_t>(launch.tensors[0], blockIdx.x), sum);
}

// Each block reports how many had arrived when it left the barrier. The last element counts them.
MX_GPU_KERNEL(meet, 64) {
  int32_t& arrived = At<int32_t>(launch.tensors[0], gridDim.x);
  if (threadIdx.x == 0) atomicAdd(&arrived, 1);
  cooperative_groups::this_grid().sync();
  if (threadIdx.x == 0) At<int32_t>(launch.tensors[0], blockIdx.x) = arrived;
}

// Runs until the pinned byte that its argument points to is set, or for some ten seconds.
MX_GPU_KERNEL(hold, 1) {
  const volatile char* open = *static_cast<const char* const*>(launch.arguments);
  for (const long long start = clock64(); *open == 0 && clock64() - start < 20'000'000'000;) __nanosleep(1000);
}

MX_GPU_KERNEL(fault, 1) {
  __trap();
}

extern "C" __global__ void unrelated(int* value) {
  *value = 1;
}
