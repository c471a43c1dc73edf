#pragma once

#include "MxBase/Ops/Layers/Simd/Multiply.h"
#include "MxBase/Ops/Layers/Simd/Rows.h"
#include "MxBase/Ops/Layers/Simd/Targets.h"
#include "MxBase/Ops/Layers/Simd/Windows.h"
#include "MxBase/Ops/Layers/Simd/Winograd.h"

namespace MxBase::Layers::Simd {

/// What a target has unless it knows better.
template <int kCount>
struct PlainTarget {
  // g++ ignores the attribute of an alias that depends on a template's parameter.
  typedef float Floats __attribute__((vector_size(4 * kCount)));
  typedef float Unaligned __attribute__((vector_size(4 * kCount), aligned(4)));
  typedef uint32_t Bits __attribute__((vector_size(4 * kCount)));

  /// Both keep a NaN in `x`.
  static MX_INLINE Floats AtLeast(Floats x, Floats low) { return low > x ? low : x; }
  static MX_INLINE Floats AtMost(Floats x, Floats high) { return high < x ? high : x; }
  /// Stops the compiler from loading a vector again for each use.
  static MX_INLINE void KeepInRegister(Floats& /*vector*/) {}
};

template <typename T>
constexpr KernelSet KernelsOf(const char* name) noexcept {
  return {name,
          kLanes<T>,
          kPanelVectors<T>,
          T::kNarrower,
          &Multiply<T, false>,
          &MultiplyByColumn<T>,
          &Depthwise<T>,
          &PoolRow<T>,
          &Spread<T>,
          &Collect<T>,
          &Bend<T>,
          &MapRows<T>,
          &ReduceRow<T>,
          &SoftmaxRows<T>,
          &ReduceColumns<T>,
          &Blend<T>};
}

/// For a target with AddPairProducts.
template <typename T>
constexpr KernelSet KernelsWithBf16(const char* name) noexcept {
  KernelSet set = KernelsOf<T>(name);
  set.pair = &Pair<T>;
  set.multiplyPairs = &Multiply<T, true>;
  return set;
}

}  // namespace MxBase::Layers::Simd
