#include "MxBase/Ops/Cpu/ElementRows.h"

#include <hwy/cache_control.h>

#include <array>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "MxBase/Ops/Cpu/ElementRows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace MxBase::ElementRows::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128 || HWY_TARGET == HWY_SSSE3
// The plain loops serve these: they are too rare to be worth their compile time.
ElementRow Find(ElementFunction /*function*/, ElementTypes /*types*/) {
  return nullptr;
}
#else

namespace hn = hwy::HWY_NAMESPACE;
using F = ElementFunction;
using Floats = hn::CappedTag<float, kElementGroup>;
using Ints = hn::RebindToSigned<Floats>;
using Bytes = hn::CappedTag<uint8_t, kElementGroup>;
using FloatVector = hn::Vec<Floats>;
using ByteVector = hn::Vec<Bytes>;
using Half = hwy::float16_t;

// The processor's own prefetching falls behind when a run is cut into blocks. The address may lie past the end.
template <typename T>
HWY_INLINE void FetchAhead(const void* data, size_t i) {
  constexpr uintptr_t kDistance = 4096;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  hwy::Prefetch(reinterpret_cast<const T*>(reinterpret_cast<uintptr_t>(data) + i * sizeof(T) + kDistance));
}

HWY_INLINE FloatVector Splat(float value) {
  return hn::Set(Floats(), value);
}

template <typename T>
HWY_INLINE FloatVector LoadFloats(const void* data, size_t i) {
  const auto lanes = hn::LoadU(hn::Rebind<T, Floats>(), static_cast<const T*>(data) + i);
  if constexpr (std::is_same_v<T, float>) {
    return lanes;
  } else if constexpr (std::is_same_v<T, Half>) {
    return hn::PromoteTo(Floats(), lanes);
  } else {
    return hn::ConvertTo(Floats(), hn::PromoteTo(Ints(), lanes));
  }
}

template <typename T>
HWY_INLINE void StoreFloats(FloatVector value, void* data, size_t i) {
  const hn::Rebind<T, Floats> d;
  T* out = static_cast<T*>(data) + i;
  if constexpr (std::is_same_v<T, float>) {
    hn::StoreU(value, d, out);
  } else if constexpr (std::is_same_v<T, Half>) {
    hn::StoreU(hn::DemoteTo(d, value), d, out);
  } else if constexpr (std::is_same_v<T, int32_t>) {
    hn::StoreU(hn::NearestInt(hn::IfThenElseZero(hn::Eq(value, value), value)), d, out);
  } else {
    // Adding 2^23 rounds to even and leaves the integer in the low bits.
    const FloatVector clipped = hn::IfThenElseZero(hn::Gt(value, Splat(0)), hn::Min(value, Splat(255)));
    hn::StoreU(hn::TruncateTo(d, hn::BitCast(hn::RebindToUnsigned<Floats>(), hn::Add(clipped, Splat(0x1p23F)))), d,
               out);
  }
}

// Highway's Exp and Log are right only for ordinary arguments.
HWY_INLINE FloatVector Exp(FloatVector x) {
  return hn::IfThenElse(hn::Eq(x, x), hn::Exp(Floats(), hn::Min(x, Splat(89))), x);
}

HWY_INLINE FloatVector Log(FloatVector x) {
  const FloatVector positive = hn::IfThenElse(hn::Eq(x, Splat(INFINITY)), x, hn::Log(Floats(), x));
  const FloatVector other = hn::IfThenElse(hn::Eq(x, Splat(0)), Splat(-INFINITY), Splat(NAN));
  return hn::IfThenElse(hn::Gt(x, Splat(0)), positive, other);
}

HWY_INLINE FloatVector Pow(FloatVector a, FloatVector b) {
  const Floats d;
  const FloatVector power = Exp(hn::Mul(b, Log(a)));
  const auto negative = hn::RebindMask(d, hn::Lt(hn::BitCast(Ints(), a), hn::Zero(Ints())));
  if (hn::AllTrue(d, hn::AndNot(negative, hn::Eq(power, power)))) return power;
  // Negative bases, and such corners as 0 to the power 0.
  std::array<float, hn::MaxLanes(d)> bases{};
  std::array<float, hn::MaxLanes(d)> exponents{};
  hn::StoreU(a, d, bases.data());
  hn::StoreU(b, d, exponents.data());
  for (size_t i = 0; i < bases.size(); ++i) bases[i] = std::pow(bases[i], exponents[i]);
  return hn::LoadU(d, bases.data());
}

HWY_INLINE FloatVector WholePow(FloatVector base, int exponent) {
  FloatVector product = Splat(1);
  for (unsigned left = std::abs(exponent); left > 0; left /= 2, base = hn::Mul(base, base)) {
    if (left % 2 == 1) product = hn::Mul(product, base);
  }
  return exponent < 0 ? hn::Div(Splat(1), product) : product;
}

template <F Function>
HWY_INLINE FloatVector OnFloats(const ElementRule& rule, FloatVector a, FloatVector b) {
  const FloatVector p = Splat(rule.p);
  const FloatVector q = Splat(rule.q);
  const FloatVector r = Splat(rule.r);
  if constexpr (Function == F::Add) return hn::Add(a, b);
  if constexpr (Function == F::Subtract) return hn::Sub(a, b);
  if constexpr (Function == F::Multiply) return hn::Mul(a, b);
  if constexpr (Function == F::Divide) return hn::Div(a, b);
  if constexpr (Function == F::DivideOrZero) return hn::IfThenZeroElse(hn::Eq(b, Splat(0)), hn::Div(a, b));
  if constexpr (Function == F::Pow) return Pow(a, b);
  if constexpr (Function == F::WholePow) return WholePow(a, static_cast<int>(rule.p));
  if constexpr (Function == F::Square) return hn::Mul(a, a);
  if constexpr (Function == F::Sqrt) return hn::Sqrt(a);
  if constexpr (Function == F::Exp) return Exp(a);
  if constexpr (Function == F::Log) return Log(a);
  if constexpr (Function == F::Abs) return hn::Abs(a);
  if constexpr (Function == F::AbsDiff) return hn::Abs(hn::Sub(a, b));
  if constexpr (Function == F::Min) return hn::IfThenElse(hn::AndNot(hn::Lt(a, b), hn::Eq(b, b)), b, a);
  if constexpr (Function == F::Max) return hn::IfThenElse(hn::AndNot(hn::Gt(a, b), hn::Eq(b, b)), b, a);
  if constexpr (Function == F::Clip) return hn::IfThenElse(hn::Lt(a, p), p, hn::IfThenElse(hn::Gt(a, q), q, a));
  if constexpr (Function == F::AddWeighted) return hn::MulAdd(a, p, hn::MulAdd(b, q, r));
  if constexpr (Function == F::KeepAbove) return hn::IfThenElseZero(hn::Gt(a, b), a);
  if constexpr (Function == F::KeepUpTo) return hn::IfThenZeroElse(hn::Gt(a, b), a);
  if constexpr (Function == F::Compare) {
    return hn::IfThenElse(hn::Lt(a, b), p,
                          hn::IfThenElse(hn::Eq(a, b), q, hn::IfThenElse(hn::Gt(a, b), r, Splat(rule.s))));
  }
  return a;
}

template <F Function, typename A, typename B, typename Out>
void FloatRow(const ElementRule& given, const void* a, const void* b, const float* c, void* out, size_t count) {
  const ElementRule rule = given;  // A copy cannot alias the output, so it stays in registers.
#pragma GCC unroll 2
  for (size_t i = 0; i < count; i += hn::Lanes(Floats())) {
    FetchAhead<A>(a, i);
    if constexpr (Function == F::Compare) FetchAhead<B>(b, i);
    FetchAhead<Out>(out, i);
    const FloatVector first = LoadFloats<A>(a, i);
    const FloatVector second = LoadFloats<B>(b, i);
    if constexpr (Function == F::MultiplyAdd) {
      StoreFloats<Out>(hn::MulAdd(first, second, LoadFloats<float>(c, i)), out, i);
    } else {
      StoreFloats<Out>(OnFloats<Function>(rule, first, second), out, i);
    }
  }
}

HWY_INLINE ByteVector SaturatedProduct(ByteVector a, ByteVector b) {
  const hn::Repartition<uint16_t, Bytes> d;
  const auto most = hn::Set(d, 255);
  const auto x = hn::BitCast(d, a);
  const auto y = hn::BitCast(d, b);
  const auto even = hn::Min(hn::Mul(hn::And(x, most), hn::And(y, most)), most);
  const auto odd = hn::Min(hn::Mul(hn::ShiftRight<8>(x), hn::ShiftRight<8>(y)), most);
  return hn::BitCast(Bytes(), hn::Or(even, hn::ShiftLeft<8>(odd)));
}

template <F Function>
HWY_INLINE ByteVector OnBytes(ByteVector a, ByteVector b, ByteVector p, ByteVector q, ByteVector r) {
  if constexpr (Function == F::Add) return hn::SaturatedAdd(a, b);
  if constexpr (Function == F::Subtract) return hn::SaturatedSub(a, b);
  if constexpr (Function == F::Multiply) return SaturatedProduct(a, b);
  if constexpr (Function == F::Square) return SaturatedProduct(a, a);
  if constexpr (Function == F::AbsDiff) return hn::Or(hn::SaturatedSub(a, b), hn::SaturatedSub(b, a));
  if constexpr (Function == F::Min) return hn::Min(a, b);
  if constexpr (Function == F::Max) return hn::Max(a, b);
  if constexpr (Function == F::Clip) return hn::Min(hn::Max(a, p), q);
  if constexpr (Function == F::Compare) return hn::IfThenElse(hn::Eq(a, b), q, hn::IfThenElse(hn::Gt(a, b), r, p));
  if constexpr (Function == F::KeepAbove) return hn::IfThenElseZero(hn::Gt(a, b), a);
  if constexpr (Function == F::KeepUpTo) return hn::IfThenZeroElse(hn::Gt(a, b), a);
  if constexpr (Function == F::And) return hn::And(a, b);
  if constexpr (Function == F::Or) return hn::Or(a, b);
  if constexpr (Function == F::Xor) return hn::Xor(a, b);
  if constexpr (Function == F::Not) return hn::Not(a);
  return a;
}

HWY_INLINE ByteVector SplatByte(float value) {
  return hn::Set(Bytes(), static_cast<uint8_t>(__builtin_nearbyintf(value > 255 ? 255 : value > 0 ? value : 0)));
}

template <F Function>
void ByteRow(const ElementRule& rule, const void* a, const void* b, const float* /*c*/, void* out, size_t count) {
  const Bytes d;
  const ByteVector p = SplatByte(rule.p);
  const ByteVector q = SplatByte(rule.q);
  const ByteVector r = SplatByte(rule.r);
#pragma GCC unroll 2
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const ByteVector first = hn::LoadU(d, static_cast<const uint8_t*>(a) + i);
    const ByteVector second = hn::LoadU(d, static_cast<const uint8_t*>(b) + i);
    hn::StoreU(OnBytes<Function>(first, second, p, q, r), d, static_cast<uint8_t*>(out) + i);
  }
}

template <typename T>
constexpr DataType kTypeOf = std::is_same_v<T, float>     ? DataType::Float32
                             : std::is_same_v<T, Half>    ? DataType::Float16
                             : std::is_same_v<T, int32_t> ? DataType::Int32
                                                          : DataType::UInt8;

struct Search {
  F function;
  ElementTypes types;
  ElementRow found = nullptr;

  template <typename A, typename B, typename Out, F... Functions>
  void AmongFloatRows() {
    if (types != ElementTypes{kTypeOf<A>, kTypeOf<B>, kTypeOf<Out>}) return;
    ((found = function == Functions ? &FloatRow<Functions, A, B, Out> : found), ...);
  }

  template <F... Functions>
  void AmongByteRows() {
    if (types != ElementTypes{DataType::UInt8, DataType::UInt8, DataType::UInt8}) return;
    ((found = function == Functions ? &ByteRow<Functions> : found), ...);
  }
};

ElementRow Find(F function, ElementTypes types) {
  using enum ElementFunction;
  Search search{function, types};
  search.AmongByteRows<Add, Subtract, Multiply, Square, Abs, AbsDiff, Min, Max, Clip, Compare, KeepAbove, KeepUpTo, And,
                       Or, Xor, Not>();
  search
      .AmongFloatRows<float, float, float, Add, Subtract, Multiply, Divide, DivideOrZero, Pow, WholePow, Square, Sqrt,
                      Exp, Log, Abs, AbsDiff, Min, Max, Clip, AddWeighted, MultiplyAdd, Compare, KeepAbove, KeepUpTo>();
  search.AmongFloatRows<uint8_t, uint8_t, uint8_t, DivideOrZero, AddWeighted>();
  search.AmongFloatRows<uint8_t, float, uint8_t, Multiply, AddWeighted>();
  search.AmongFloatRows<uint8_t, float, float, MultiplyAdd>();
  search.AmongFloatRows<uint8_t, uint8_t, float, Copy>();
  search.AmongFloatRows<float, float, uint8_t, Copy, Compare>();
  search.AmongFloatRows<float, float, int32_t, Copy>();
  // Without the hardware for it, Highway's float16 truncates and knows no infinity.
#if HWY_TARGET != HWY_SSE4 && !defined(HWY_DISABLE_F16C)
  search.AmongFloatRows<Half, float, float, MultiplyAdd>();
  search.AmongFloatRows<Half, Half, float, Copy>();
  search.AmongFloatRows<Half, Half, uint8_t, Copy>();
  search.AmongFloatRows<float, float, Half, Copy>();
  search.AmongFloatRows<uint8_t, uint8_t, Half, Copy>();
#endif
  return search.found;
}
#endif

}  // namespace MxBase::ElementRows::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace MxBase::ElementRows {

HWY_EXPORT(Find);

ElementRow FindVector(ElementFunction function, ElementTypes types) {
  return HWY_DYNAMIC_DISPATCH(Find)(function, types);
}

}  // namespace MxBase::ElementRows
#endif
