#pragma once

#include <cstdint>

#include "MxBase/Ops/Layers/KernelSet.h"

// The kernels are templates on a target `T`, which has the compiler's vector types `Floats` and `Bits`, and says how
// many `kSums` it can keep in registers. A target is local to its file, so no code for one CPU is shared with another.
// For that reason they call nothing of the standard library that the linker could merge.

#define MX_INLINE inline __attribute__((always_inline))
#define MX_UNROLLED _Pragma("GCC unroll 32")

namespace MxBase::Layers::Simd {

template <typename T>
using Floats = typename T::Floats;
template <typename T>
using Bits = typename T::Bits;
template <typename T>
constexpr int64_t kLanes = sizeof(Floats<T>) / sizeof(float);  // NOLINT(bugprone-sizeof-expression): it may be a float.

/// Both keep a NaN in `a`.
template <typename Number>
MX_INLINE Number Min(Number a, Number b) {
  return b < a ? b : a;
}
template <typename Number>
MX_INLINE Number Max(Number a, Number b) {
  return b > a ? b : a;
}

template <typename T>
MX_INLINE Floats<T> Splat(float value) {
  return value - Floats<T>{};
}

template <typename T>
MX_INLINE Floats<T> Load(const float* from) {
  return *reinterpret_cast<const typename T::Unaligned*>(from);
}

template <typename T>
MX_INLINE void Store(Floats<T> vector, float* to) {
  *reinterpret_cast<typename T::Unaligned*>(to) = vector;
}

template <typename T>
MX_INLINE Bits<T> BitsOf(Floats<T> vector) {
  return __builtin_bit_cast(Bits<T>, vector);
}
template <typename T>
MX_INLINE Floats<T> FromBits(Bits<T> bits) {
  return __builtin_bit_cast(Floats<T>, bits);
}

/// The vector after the one at `channel`. The last overlaps the one before it.
template <typename T>
MX_INLINE int64_t NextVector(int64_t channel, int64_t channels) {
  const int64_t next = channel + kLanes<T>;
  return next < channels ? Min(next, channels - kLanes<T>) : channels;
}

/// To a relative error of 2e-7 near 0, and 4e-6 at the ends of a float's range, where it stays.
template <typename T>
MX_INLINE Floats<T> Exp(Floats<T> x) {
  // Adding this leaves the nearest whole number in the low bits, with the bias of an exponent.
  constexpr float kRounder = 0x1.8p23F + 127;
  const Floats<T> power = Min(Max(x * 1.44269504F, Splat<T>(-125)), Splat<T>(125));
  const Floats<T> whole = power + kRounder;
  const Floats<T> f = power - (whole - kRounder);
  const Floats<T> ofFraction =
      1 + f * (0.693146977F + f * (0.240222417F + f * (0.0555073385F + f * (0.00967154208F + f * 0.00132647964F))));
  return ofFraction * FromBits<T>(BitsOf<T>(whole) << 23);
}

/// It is max(x, 0) - a / (1 + e^a) for a = |x|. There e^a may be rough where it is large, so the eighth power of a
/// quintic will do, with no reduction of the range. The coefficients are fitted to an absolute error of 4e-7.
template <typename T>
MX_INLINE Floats<T> Silu(Floats<T> x) {
  const Floats<T> a = FromBits<T>(BitsOf<T>(x) & 0x7FFFFFFFU);
  const Floats<T> square = a * a;
  const Floats<T> high = (0.00780693808F + a * 3.29384019e-4F) + square * (9.03097591e-6F + a * 3.96838103e-7F);
  Floats<T> power = (1 + a * 0.125002679F) + square * high;
  power *= power;
  power *= power;
  return T::AtLeast(x, Floats<T>{}) - a / (1 + power * power);
}

template <typename T>
MX_INLINE Floats<T> Clamp(Floats<T> x, float low, float high) {
  return T::AtMost(T::AtLeast(x, Splat<T>(low)), Splat<T>(high));
}

template <typename T>
MX_INLINE Floats<T> Sigmoid(Floats<T> x) {
  return 1 / (1 + Exp<T>(-x));
}

/// For the activations that are not smooth.
template <typename T, int kCount>
MX_INLINE void Activate(const Function& function, Floats<T> (&vectors)[kCount]) {
  const float alpha = function.alpha;
  const float beta = function.beta;
  if (function.kind == Function::Identity) return;
  if (function.kind == Function::Clamp && beta == __builtin_huge_valf()) {
    MX_UNROLLED for (Floats<T>& x : vectors) x = T::AtLeast(x, Splat<T>(alpha));
  } else if (function.kind == Function::Clamp) {
    MX_UNROLLED for (Floats<T>& x : vectors) x = Clamp<T>(x, alpha, beta);
  } else if (function.kind == Function::LeakyRelu) {
    MX_UNROLLED for (Floats<T>& x : vectors) x = x < 0 ? x * alpha : x;
  } else if (function.kind == Function::HardSigmoid) {
    MX_UNROLLED for (Floats<T>& x : vectors) x = Clamp<T>(x * alpha + beta, 0, 1);
  } else {
    MX_UNROLLED for (Floats<T>& x : vectors) x *= Clamp<T>(x * (1.0F / 6) + 0.5F, 0, 1);
  }
}

/// Keeps the compiler from working out each of a tile's addresses ahead, for which there are too few registers.
template <typename Pointer>
MX_INLINE void Advance(Pointer& pointer, int64_t step) {
  pointer += step;
  asm("" : "+r"(pointer));
}

/// Calls `visit` with each vector of a tile and its address. The tile has pixels `step` apart, of which only `count`
/// are real. A pixel's vectors follow one another from `first`, but the last lies at `last`.
template <typename T, int kPixels, int kVectors, typename Pointer, typename Visit>
MX_INLINE void ForEachVector(Floats<T> (&tile)[kPixels * kVectors], Pointer first, int64_t step, int64_t last,
                             int64_t count, Visit visit) {
  MX_UNROLLED for (int p = 0; p < kPixels; ++p) {
    if (p >= count) break;
    MX_UNROLLED for (int v = 0; v < kVectors; ++v)
        visit(tile[p * kVectors + v], first + (v == kVectors - 1 ? last : v * kLanes<T>));
    Advance(first, step);
  }
}

/// Ends the sums of a tile that starts at that pixel and channel.
template <typename T, int kPixels, int kVectors>
MX_INLINE void Finish(Floats<T> (&sums)[kPixels * kVectors], const Ending& ending, int64_t pixel, int64_t count,
                      int64_t channel, int64_t last = 0) {
  const auto add = [&]() __attribute__((always_inline)) {
    ForEachVector<T, kPixels, kVectors>(sums, ending.addend + pixel * ending.addendStep + channel, ending.addendStep,
                                        last, count,
                                        [](Floats<T>& sum, const float* addend) { sum += Load<T>(addend); });
  };
  if (ending.addend != nullptr && ending.addsFirst) add();
  Activate<T>(ending.activation, sums);
  if (ending.addend != nullptr && !ending.addsFirst) add();
  float* out = ending.out + pixel * ending.outStep + channel;
  const auto store = [](Floats<T> sum, float* to) { Store<T>(sum, to); };
  if (count >= kPixels) [[likely]]
    return ForEachVector<T, kPixels, kVectors>(sums, out, ending.outStep, last, kPixels, store);
  ForEachVector<T, kPixels, kVectors>(sums, out, ending.outStep, last, count, store);
}

}  // namespace MxBase::Layers::Simd
