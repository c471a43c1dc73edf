#include "MxBase/Ops/Cpu/FloatLines.h"

#include <algorithm>
#include <cmath>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "MxBase/Ops/Cpu/FloatLines.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace MxBase::FloatLines::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, 16>;
using Vector = hn::Vec<Floats>;

HWY_INLINE Vector AddTerm(Reduction reduction, Vector sum, const float* in) {
  const Vector x = hn::LoadU(Floats(), in);
  if (reduction == Reduction::SquareSum) return hn::MulAdd(x, x, sum);
  return hn::Add(sum, reduction == Reduction::AbsSum ? hn::Abs(x) : x);
}

HWY_INLINE double TotalOf(Reduction reduction, const float* in, size_t count) {
  // So many squares of bytes fit the 24 bits of a float.
  constexpr size_t kExactTerms = 256;
  const Floats d;
  const size_t lanes = hn::Lanes(d);
  double total = 0;
  size_t i = 0;
  while (i + lanes <= count) {
    const size_t end = std::min(count, i + kExactTerms * lanes);
    Vector a = hn::Zero(d);
    Vector b = a;
    Vector c = a;
    Vector e = a;
    for (; i + 4 * lanes <= end; i += 4 * lanes) {
      a = AddTerm(reduction, a, in + i);
      b = AddTerm(reduction, b, in + i + lanes);
      c = AddTerm(reduction, c, in + i + 2 * lanes);
      e = AddTerm(reduction, e, in + i + 3 * lanes);
    }
    for (; i + lanes <= end; i += lanes) a = AddTerm(reduction, a, in + i);
    std::array<float, hn::MaxLanes(d)> sums{};
    hn::StoreU(hn::Add(hn::Add(a, b), hn::Add(c, e)), d, sums.data());
    for (const float sum : sums) total += sum;
  }
  for (; i < count; ++i) {
    const double x = in[i];
    total += reduction == Reduction::SquareSum ? x * x : reduction == Reduction::AbsSum ? std::abs(x) : x;
  }
  return total;
}

double TotalRow(Reduction reduction, const float* in, size_t count) {
  if (reduction == Reduction::AbsSum) return TotalOf(Reduction::AbsSum, in, count);
  if (reduction == Reduction::SquareSum) return TotalOf(Reduction::SquareSum, in, count);
  return TotalOf(Reduction::Sum, in, count);
}

uint64_t ByteTotalRow(const uint8_t* in, size_t count) {
  uint64_t total = 0;
  size_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::ScalableTag<uint8_t> d;
  const hn::ScalableTag<uint64_t> wide;
  auto sums = hn::Zero(wide);
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) sums = hn::Add(sums, hn::SumsOf8(hn::LoadU(d, in + i)));
  total = hn::GetLane(hn::SumOfLanes(wide, sums));
#endif
  for (; i < count; ++i) total += in[i];
  return total;
}

Extremes ExtremesRow(const float* in, size_t count) {
  const Floats d;
  const size_t lanes = hn::Lanes(d);
  Extremes found{INFINITY, -INFINITY};
  if (count < lanes) {
    for (size_t i = 0; i < count; ++i) found = {std::min(found.min, in[i]), std::max(found.max, in[i])};
    return found;
  }
  // Min and Max give their second argument if the first is NaN. The last vectors overlap, which does no harm.
  Vector minA = hn::Set(d, found.min);
  Vector maxA = hn::Set(d, found.max);
  Vector minB = minA;
  Vector maxB = maxA;
  const size_t last = count - lanes;
  for (size_t i = 0; i < count; i += 2 * lanes) {
    const Vector a = hn::LoadU(d, in + std::min(i, last));
    const Vector b = hn::LoadU(d, in + std::min(i + lanes, last));
    minA = hn::Min(a, minA);
    maxA = hn::Max(a, maxA);
    minB = hn::Min(b, minB);
    maxB = hn::Max(b, maxB);
  }
  return {hn::GetLane(hn::MinOfLanes(d, hn::Min(minA, minB))), hn::GetLane(hn::MaxOfLanes(d, hn::Max(maxA, maxB)))};
}

size_t IndexRow(const float* in, size_t count, float value) {
  const Floats d;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    const intptr_t lane = hn::FindFirstTrue(d, hn::Eq(hn::LoadU(d, in + i), hn::Set(d, value)));
    if (lane >= 0) return i + lane;
  }
  return std::find(in + i, in + count, value) - in;
}

void PickRow(const float* in, size_t stride, size_t count, float* out) {
  const Floats d;
  size_t i = 0;
  // The last element is left to the plain loop, since its neighbors may lie past the end.
  for (; stride == 3 && i + hn::Lanes(d) < count; i += hn::Lanes(d)) {
    Vector first;
    Vector second;
    Vector third;
    hn::LoadInterleaved3(d, in + 3 * i, first, second, third);
    hn::StoreU(first, d, out + i);
  }
#pragma GCC unroll 4
  for (; i < count; ++i) out[i] = in[i * stride];
}

void RescaleRow(const float* in, size_t count, float offset, float gain, float* out) {
  const Floats d;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    hn::StoreU(hn::Mul(hn::Add(hn::LoadU(d, in + i), hn::Set(d, offset)), hn::Set(d, gain)), d, out + i);
  }
  for (; i < count; ++i) out[i] = (in[i] + offset) * gain;
}

template <typename D>
HWY_INLINE void KeepLargerLanes(D d, const float* in, float index, float* best, float* indices) {
  const auto x = hn::LoadU(d, in);
  const auto old = hn::LoadU(d, best);
  const auto wins = hn::AndNot(hn::Ge(old, x), hn::Eq(x, x));
  hn::StoreU(hn::IfThenElse(wins, x, old), d, best);
  hn::StoreU(hn::IfThenElse(wins, hn::Set(d, index), hn::LoadU(d, indices)), d, indices);
}

void KeepLargerRow(const float* in, size_t count, float index, float* best, float* indices) {
  const Floats d;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) KeepLargerLanes(d, in + i, index, best + i, indices + i);
  for (; i < count; ++i) KeepLargerLanes(hn::CappedTag<float, 1>(), in + i, index, best + i, indices + i);
}

}  // namespace MxBase::FloatLines::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace MxBase::FloatLines {

HWY_EXPORT(TotalRow);
HWY_EXPORT(ByteTotalRow);
HWY_EXPORT(ExtremesRow);
HWY_EXPORT(IndexRow);
HWY_EXPORT(PickRow);
HWY_EXPORT(RescaleRow);
HWY_EXPORT(KeepLargerRow);

double Total(Reduction reduction, const float* in, size_t count) {
  return HWY_DYNAMIC_DISPATCH(TotalRow)(reduction, in, count);
}

uint64_t TotalOfBytes(const uint8_t* in, size_t count) {
  return HWY_DYNAMIC_DISPATCH(ByteTotalRow)(in, count);
}

Extremes ExtremesOf(const float* in, size_t count) {
  return HWY_DYNAMIC_DISPATCH(ExtremesRow)(in, count);
}

size_t IndexOf(const float* in, size_t count, float value) {
  return HWY_DYNAMIC_DISPATCH(IndexRow)(in, count, value);
}

void Pick(const float* in, size_t stride, size_t count, float* out) {
  HWY_DYNAMIC_DISPATCH(PickRow)(in, stride, count, out);
}

void Rescale(const float* in, size_t count, float offset, float gain, float* out) {
  HWY_DYNAMIC_DISPATCH(RescaleRow)(in, count, offset, gain, out);
}

void KeepLarger(const float* in, size_t count, float index, float* best, float* indices) {
  HWY_DYNAMIC_DISPATCH(KeepLargerRow)(in, count, index, best, indices);
}

}  // namespace MxBase::FloatLines
#endif
