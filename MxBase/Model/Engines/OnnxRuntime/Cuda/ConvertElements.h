#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace MxBase {

enum class ElementKind { UInt8, Int8, Float16, Int32, Float32, Int64, Float64 };

constexpr int64_t SizeOf(ElementKind kind) {
  return kind >= ElementKind::Int64 ? 8 : kind >= ElementKind::Int32 ? 4 : kind == ElementKind::Float16 ? 2 : 1;
}

/// Contiguous elements in a GPU's memory.
struct ElementArray {
  static constexpr int kMaxRank = 8;

  void* data = nullptr;
  ElementKind kind = ElementKind::Float32;
  int rank = 0;
  int64_t extents[kMaxRank] = {};
};

/// Queues a copy into the start of each axis of `to`, which has the same rank, and fills the rest with zeros. Whole
/// numbers saturate.
cudaError_t ConvertElements(const ElementArray& from, const ElementArray& to, cudaStream_t stream);

}  // namespace MxBase
