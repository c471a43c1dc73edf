#pragma once

#include <algorithm>
#include <array>

#include "MxBase/Core/TensorDesc.h"

namespace MxBase {

/// Steps through up to three tensors together, along as few axes as their strides allow.
class Walk {
 public:
  /// In bytes, one for each tensor.
  using Offsets = std::array<int64_t, 3>;

  struct Axis {
    int64_t count = 1;
    Offsets strides{};
  };

  /// From the innermost axis outwards.
  void Add(const Axis& axis) {
    if (axis.count == 1) return;
    if (rank_ > 0) {
      Axis& inner = axes_[rank_ - 1];
      const auto continues = [&](int64_t outer, int64_t stride) { return outer == stride * inner.count; };
      if (std::ranges::equal(axis.strides, inner.strides, continues)) {
        inner.count *= axis.count;
        return;
      }
    }
    axes_[rank_++] = axis;
  }

  size_t Rank() const { return rank_; }
  /// The innermost is 0. Past the last one, axes have one index.
  const Axis& operator[](size_t index) const { return axes_[index]; }

  /// Removes an axis, for the caller to loop over.
  Axis Take(size_t index) {
    const Axis axis = axes_[index];
    if (index >= rank_) return axis;
    for (--rank_; index < rank_; ++index) axes_[index] = axes_[index + 1];
    axes_[rank_] = {};
    return axis;
  }

  /// No axis may be empty.
  template <typename Function>
  void ForEach(const Function& function) const {
    std::array<int64_t, Shape::kMaxRank> indices{};
    while (true) {
      Offsets offsets{};
      for (size_t axis = 0; axis < rank_; ++axis) {
        for (size_t i = 0; i < offsets.size(); ++i) offsets[i] += indices[axis] * axes_[axis].strides[i];
      }
      function(offsets);
      size_t carried = 0;
      for (; carried < rank_ && indices[carried] + 1 == axes_[carried].count; ++carried) indices[carried] = 0;
      if (carried == rank_) return;
      ++indices[carried];
    }
  }

 private:
  std::array<Axis, Shape::kMaxRank> axes_{};
  size_t rank_ = 0;
};

}  // namespace MxBase
