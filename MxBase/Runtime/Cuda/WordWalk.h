#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define MXBASE_WALK_FUNCTION __host__ __device__
#else
#define MXBASE_WALK_FUNCTION
#endif

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's own name.
struct CUstream_st;

// This header is C++17, for nvcc.
namespace MxBase {

class Tensor;

/// A strided copy or fill, as the widest words that the addresses allow. Each thread moves one.
struct WordWalk {
  static constexpr int kMaxAxes = 9;

  struct Axis {
    int64_t extent;
    int64_t fromStride;
    int64_t toStride;
  };

  template <typename Word>
  MXBASE_WALK_FUNCTION void Move(int64_t index) const {
    int64_t fromOffset = 0;
    int64_t toOffset = 0;
    for (int i = 0; i < axisCount; ++i) {
      const int64_t outer = i + 1 < axisCount ? index / axes[i].extent : 0;
      const int64_t place = index - outer * axes[i].extent;
      fromOffset += place * axes[i].fromStride;
      toOffset += place * axes[i].toStride;
      index = outer;
    }
    *reinterpret_cast<Word*>(to + toOffset) =
        *reinterpret_cast<const Word*>(from != nullptr ? from + fromOffset : pattern);
  }

  alignas(16) unsigned char pattern[16];  // NOLINT(modernize-avoid-c-arrays): std::array is not for device code.
  const unsigned char* from;              ///< Null for a fill, which repeats the pattern.
  unsigned char* to;
  int64_t words;
  int wordBytes;
  int axisCount;
  Axis axes[kMaxAxes];  // NOLINT(modernize-avoid-c-arrays): the innermost first.
};

WordWalk PlanCopy(const Tensor& from, const Tensor& to);
WordWalk PlanFill(const Tensor& tensor, const std::byte* element);

/// Gives a cudaError_t.
int LaunchWalk(const WordWalk& walk, CUstream_st* stream);

}  // namespace MxBase
