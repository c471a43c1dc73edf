#include <cuda_fp16.h>

#include "MxBase/Model/Engines/OnnxRuntime/Cuda/ConvertElements.h"

namespace MxBase {
namespace {

constexpr int kThreads = 256;

template <typename T>
__device__ T& At(const ElementArray& array, int64_t index) {
  return static_cast<T*>(array.data)[index];
}

// One side is always uint8 or float32, so a float in between loses nothing.
__device__ float Read(const ElementArray& array, int64_t index) {
  switch (array.kind) {
    case ElementKind::UInt8:
      return At<uint8_t>(array, index);
    case ElementKind::Int8:
      return At<int8_t>(array, index);
    case ElementKind::Float16:
      return __half2float(At<__half>(array, index));
    case ElementKind::Int32:
      return static_cast<float>(At<int32_t>(array, index));
    case ElementKind::Int64:
      return static_cast<float>(At<int64_t>(array, index));
    case ElementKind::Float64:
      return static_cast<float>(At<double>(array, index));
    default:
      return At<float>(array, index);
  }
}

__device__ void Write(const ElementArray& array, int64_t index, float value) {
  switch (array.kind) {
    case ElementKind::UInt8:
      At<uint8_t>(array, index) = static_cast<uint8_t>(min(max(__float2int_rz(value), 0), 255));
      return;
    case ElementKind::Int8:
      At<int8_t>(array, index) = static_cast<int8_t>(min(max(__float2int_rz(value), -128), 127));
      return;
    case ElementKind::Float16:
      At<__half>(array, index) = __float2half_rn(value);
      return;
    case ElementKind::Int32:
      At<int32_t>(array, index) = __float2int_rz(value);
      return;
    case ElementKind::Int64:
      At<int64_t>(array, index) = __float2ll_rz(value);
      return;
    case ElementKind::Float64:
      At<double>(array, index) = value;
      return;
    default:
      At<float>(array, index) = value;
  }
}

// -1 where `from` has no such element.
__device__ int64_t SourceIndex(const ElementArray& from, const ElementArray& to, int64_t index) {
  int64_t source = 0;
  int64_t step = 1;
  for (int axis = to.rank - 1; axis >= 0; --axis) {
    const int64_t position = index % to.extents[axis];
    if (position >= from.extents[axis]) return -1;
    index /= to.extents[axis];
    source += position * step;
    step *= from.extents[axis];
  }
  return source;
}

__global__ void Convert(ElementArray from, ElementArray to, int64_t count, bool sameShape) {
  const int64_t index = int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (index >= count) return;
  const int64_t source = sameShape ? index : SourceIndex(from, to, index);
  Write(to, index, source < 0 ? 0 : Read(from, source));
}

}  // namespace

cudaError_t ConvertElements(const ElementArray& from, const ElementArray& to, cudaStream_t stream) {
  int64_t count = 1;
  bool sameShape = true;
  for (int axis = 0; axis < to.rank; ++axis) {
    count *= to.extents[axis];
    sameShape = sameShape && from.extents[axis] == to.extents[axis];
  }
  if (count == 0) return cudaSuccess;
  Convert<<<static_cast<unsigned>((count + kThreads - 1) / kThreads), kThreads, 0, stream>>>(from, to, count,
                                                                                             sameShape);
  return cudaGetLastError();
}

}  // namespace MxBase
