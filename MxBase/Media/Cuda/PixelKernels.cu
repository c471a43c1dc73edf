#include "MxBase/Media/Cuda/PixelKernels.h"

namespace MxBase {
namespace {

constexpr int kThreads = 256;

__global__ void Narrow(GpuRows from, GpuRows to, int samplesInRow) {
  const int x = blockIdx.x * kThreads + threadIdx.x;
  if (x >= samplesInRow) return;
  const int sample = reinterpret_cast<const uint16_t*>(from.data + blockIdx.y * from.stride)[x];
  to.data[blockIdx.y * to.stride + x] = static_cast<uint8_t>(min((sample + 128) >> 8, 255));
}

__global__ void Gather(GpuPlanes picture, const int32_t* places, uint8_t* samples, int count) {
  const int index = blockIdx.x * kThreads + threadIdx.x;
  if (index >= count) return;
  const int32_t* place = places + 3 * index;
  const GpuRows& plane = picture.planes[place[0]];
  samples[index] = plane.data[place[1] * plane.stride + place[2]];
}

}  // namespace

cudaError_t NarrowSamples(GpuRows from, GpuRows to, int samplesInRow, int rows, cudaStream_t stream) {
  Narrow<<<dim3((samplesInRow + kThreads - 1) / kThreads, rows), kThreads, 0, stream>>>(from, to, samplesInRow);
  return cudaGetLastError();
}

cudaError_t GatherSamples(const GpuPlanes& picture, const int32_t* places, uint8_t* samples, int count,
                          cudaStream_t stream) {
  Gather<<<(count + kThreads - 1) / kThreads, kThreads, 0, stream>>>(picture, places, samples, count);
  return cudaGetLastError();
}

}  // namespace MxBase
