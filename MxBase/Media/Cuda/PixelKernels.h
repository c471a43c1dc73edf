#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace MxBase {

/// Rows in a GPU's memory.
struct GpuRows {
  uint8_t* data = nullptr;
  int64_t stride = 0;
};

struct GpuPlanes {
  GpuRows planes[3];
};

/// Queues the rounding of 16-bit samples, whose unused bits are the low ones, to 8 bits.
cudaError_t NarrowSamples(GpuRows from, GpuRows to, int samplesInRow, int rows, cudaStream_t stream);

/// Queues the reading of `count` bytes. `places` has a plane, a row and a byte of that row for each.
cudaError_t GatherSamples(const GpuPlanes& picture, const int32_t* places, uint8_t* samples, int count,
                          cudaStream_t stream);

}  // namespace MxBase
