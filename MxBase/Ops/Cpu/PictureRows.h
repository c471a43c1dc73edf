#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "MxBase/Core/TensorDesc.h"

// The SIMD loops of PictureKernels. Each touches exactly the elements named, unless it says otherwise. A DataType is
// uint8, float16 or float32.
namespace MxBase::PictureRows {

/// Makes rows of as many of the first `columns` as suits it, perhaps none, and returns how many.
int64_t Transpose(size_t pixelBytes, const uint8_t* in, int64_t inStride, int64_t rows, int64_t columns, uint8_t* out,
                  int64_t outStride);

void Split2(const uint8_t* in, size_t count, uint8_t* even, uint8_t* odd);
void Split3(const uint8_t* in, size_t count, const std::array<uint8_t*, 3>& out);
void Merge2(const uint8_t* even, const uint8_t* odd, size_t count, uint8_t* out);
/// The means of 2x2 blocks of `width` columns. An odd last column stands alone.
void Halve(const uint8_t* upper, const uint8_t* lower, size_t width, uint8_t* out);

/// One component as a weighted sum of three others, in fixed point.
struct ColorWeights {
  static constexpr int kFractionBits = 5;

  /// `gain` is below 4, and `middle` is the sum where all inputs are 128.
  void Set(size_t input, double gain, double middle);

  std::array<int16_t, 3> gains{};
  int16_t bias = 0;
};
/// Writes one row of `out` for each of `weights`.
void Weigh(const std::array<const uint8_t*, 3>& in, std::span<const ColorWeights> weights, size_t count,
           const std::array<uint8_t*, 3>& out);

struct WeightedRow {
  const uint8_t* row;
  float weight;
};
void SumRows(DataType type, std::span<const WeightedRow> rows, size_t count, float* out);

struct WeightedColumn {
  int offset;
  float weight;
};
/// SumColumns reads and writes up to this many floats past a pixel.
constexpr size_t kSlack = 4;
/// Each output pixel sums as many of the next `terms` as `counts` says.
void SumColumns(const float* in, std::span<const int> counts, const WeightedColumn* terms, size_t channels, float* out);

void Narrow(DataType type, const float* in, size_t count, uint8_t* out);

void Select(const uint8_t* front, const uint8_t* back, const uint8_t* mask, size_t bytes, uint8_t* out);
void Mix(DataType type, const uint8_t* front, const uint8_t* back, const uint8_t* alpha, size_t count, uint8_t* out);

}  // namespace MxBase::PictureRows
