#pragma once

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <vector>

#include "MxBase/Ops/Layers/KernelSet.h"

namespace MxBase::Layers {

constexpr int64_t kFloatsOfLine = 16;

constexpr int64_t DivideUp(int64_t value, int64_t by) {
  return (value + by - 1) / by;
}
constexpr int64_t RoundUp(int64_t value, int64_t multiple) {
  return DivideUp(value, multiple) * multiple;
}

/// Floats that start at a cache line, and are not initialized.
class AlignedFloats {
 public:
  explicit AlignedFloats(int64_t count = 0);

  float* Data() const { return data_.get(); }
  int64_t Size() const { return count_; }

 private:
  std::unique_ptr<float, decltype(&std::free)> data_;
  int64_t count_;
};

/// A packed matrix is a row of biases and `depth` rows of weights, cut into panels of some vectors of channels.
inline int64_t PackedFloats(const KernelSet& kernels, int64_t depth, int64_t channels) {
  return (depth + 1) * RoundUp(channels, kernels.lanes);
}

/// `bias` may be null.
void Pack(const KernelSet& kernels, Strided<const float> weights, int64_t depth, int64_t channels, const float* bias,
          float* packed);

/// For Product::starts: `pixels` in rows of `width`.
std::vector<int32_t> PixelStarts(int64_t pixels, int64_t width, int64_t step, int64_t rowStep);

}  // namespace MxBase::Layers
