// All that a kernel module for a GPU needs. Compile it with nvcc; docs/kernels.md shows its use.
#ifndef MXBASE_RUNTIME_GPU_KERNEL_ABI_H
#define MXBASE_RUNTIME_GPU_KERNEL_ABI_H

#include "MxBase/Runtime/KernelAbi.h"

/// Changes whenever MxGpuLaunch or MxTensor changes its layout or meaning.
#define MX_GPU_KERNEL_VERSION 1
#define MX_GPU_MAX_TENSORS 16

/// The one parameter of a function. Only the outputs' data may be written.
typedef struct MxGpuLaunch {
  uint32_t inputCount;
  uint32_t outputCount;
  uint32_t blockOffset;   ///< Add it to blockIdx.x for the block's index.
  uint32_t scratchBytes;  ///< Of dynamic shared memory.
  const void* arguments;
  size_t argumentBytes;
  MxTensor tensors[MX_GPU_MAX_TENSORS];  ///< The inputs, then the outputs.
} MxGpuLaunch;

#ifdef __CUDACC__

extern "C" {
__device__ uint32_t mxGpuKernelVersion = MX_GPU_KERNEL_VERSION;
}

/// Begins a function whose blocks have `threads` threads, and whose parameter is `launch`.
#define MX_GPU_KERNEL(name, threads) \
  extern "C" __global__ void __launch_bounds__(threads) name(const __grid_constant__ MxGpuLaunch launch)

/// Gives a function its tiling key.
#define MX_GPU_TILING_KEY(name, key)            \
  extern "C" {                                  \
  __device__ uint64_t mxTilingKey_##name = key; \
  }

#endif

#endif
