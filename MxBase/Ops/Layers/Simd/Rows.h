#pragma once

#include "MxBase/Ops/Layers/Simd/Copies.h"

namespace MxBase::Layers::Simd {

/// For steps of 1, and in an input also of 0.
template <typename T, typename Combine>
MX_INLINE void MapVectors(const Elements& given, Combine combine) {
  const Elements job = given;
  const auto load = [](const float* row, int64_t step, int64_t i) {
    return step == 0 ? Splat<T>(*row) : Load<T>(row + i);
  };
  const int64_t last = job.length - kLanes<T>;
  for (int64_t row = 0; row < job.rows; ++row) {
    const float* a = job.a.data + row * job.a.rowStep;
    const float* b = job.b.data + row * job.b.rowStep;
    float* out = job.out.data + row * job.out.rowStep;
    const auto one = [&](int64_t i) __attribute__((always_inline)) {
      Store<T>(combine(load(a, job.a.step, i), [&] { return load(b, job.b.step, i); }), out + i);
    };
    for (int64_t i = 0; i < last; i += kLanes<T>) one(i);
    one(last);
  }
}

template <typename T>
void MapUnbroken(const Elements& job) {
  const Function function = job.function;
  // clang-format off
  switch (function.kind) {
    case Function::Identity: return MapVectors<T>(job, [](Floats<T> a, auto) { return a; });
    case Function::Add: return MapVectors<T>(job, [](Floats<T> a, auto b) { return a + b(); });
    case Function::Sub: return MapVectors<T>(job, [](Floats<T> a, auto b) { return a - b(); });
    case Function::Mul: return MapVectors<T>(job, [](Floats<T> a, auto b) { return a * b(); });
    case Function::Div: return MapVectors<T>(job, [](Floats<T> a, auto b) { return a / b(); });
    case Function::Min: return MapVectors<T>(job, [](Floats<T> a, auto b) { return T::AtMost(a, b()); });
    case Function::Max: return MapVectors<T>(job, [](Floats<T> a, auto b) { return T::AtLeast(a, b()); });
    case Function::PRelu: return MapVectors<T>(job, [](Floats<T> a, auto b) { return a < 0 ? a * b() : a; });
    case Function::Sigmoid: return MapVectors<T>(job, [](Floats<T> a, auto) { return Sigmoid<T>(a); });
    case Function::Silu: return MapVectors<T>(job, [](Floats<T> a, auto) { return Silu<T>(a); });
    default: break;
  }
  // clang-format on
  MapVectors<T>(job, [&](Floats<T> a, auto) __attribute__((always_inline)) {
    Floats<T> values[1]{a};
    Activate<T>(function, values);
    return values[0];
  });
}

/// In pieces that stay in the cache from row to row, as a transposing copy needs.
template <typename T>
void MapScattered(const Elements& job) {
  constexpr int64_t kPiece = 64;
  const auto copy = [](const float* from, int64_t fromStep, int64_t count, float* to, int64_t toStep) {
    _Pragma("GCC unroll 4") for (int64_t i = 0; i < count; ++i) to[i * toStep] = from[i * fromStep];
  };
  float a[kPiece]{};
  float b[kPiece]{};
  float result[kPiece];
  for (int64_t first = 0; first < job.length; first += kPiece) {
    const int64_t count = Min(kPiece, job.length - first);
    for (int64_t row = 0; row < job.rows; ++row) {
      const float* in = job.a.data + row * job.a.rowStep + first * job.a.step;
      float* out = job.out.data + row * job.out.rowStep + first * job.out.step;
      if (job.function.kind == Function::Identity) {
        copy(in, job.a.step, count, out, job.out.step);
        continue;
      }
      copy(in, job.a.step, count, a, 1);
      if (job.b.data != nullptr) copy(job.b.data + row * job.b.rowStep + first * job.b.step, job.b.step, count, b, 1);
      if (job.function.kind <= Function::PRelu) {
        MapUnbroken<T>({job.function, 1, Max(count, kLanes<T>), {a, 0, 1}, {b, 0, 1}, {result, 0, 1}});
      } else {
        for (int64_t i = 0; i < count; ++i) result[i] = job.function(a[i], b[i]);
      }
      copy(result, 1, count, out, job.out.step);
    }
  }
}

template <typename T>
void MapRows(const Elements& job) {
  if (job.function.kind == Function::Identity && TryCopy<T>(job)) return;
  const auto isPlain = [](int64_t step) { return step == 0 || step == 1; };
  if (job.function.kind > Function::PRelu || !isPlain(job.a.step) || !isPlain(job.b.step) || job.out.step != 1)
    return MapScattered<T>(job);
  if (job.length >= kLanes<T>) return MapUnbroken<T>(job);
  // A narrower set may round in another way, which would make results depend on how rows are shared out.
  if (job.function.kind == Function::Identity) return T::kNarrower->map(job);
  MapScattered<T>(job);
}

template <typename T, typename Curve>
MX_INLINE void BendInPlace(const Ending& ending, int64_t pixels, int64_t channels, Curve curve) {
  if (ending.outStep == channels && (ending.addend == nullptr || ending.addendStep == channels)) {
    channels *= pixels;
    pixels = 1;
  }
  const int64_t last = channels - kLanes<T>;
  const auto run = [&](auto add) __attribute__((always_inline)) {
    for (int64_t pixel = 0; pixel < pixels; ++pixel) {
      float* out = ending.out + pixel * ending.outStep;
      const Floats<T> overlapping = Load<T>(out + last);
      for (int64_t i = 0; i < last; i += kLanes<T>) Store<T>(add(curve(Load<T>(out + i)), pixel, i), out + i);
      Store<T>(add(curve(overlapping), pixel, last), out + last);
    }
  };
  if (ending.addend == nullptr) return run([](Floats<T> x, int64_t, int64_t) { return x; });
  run([&](Floats<T> x, int64_t pixel, int64_t i) {
    return x + Load<T>(ending.addend + pixel * ending.addendStep + i);
  });
}

template <typename T>
void Bend(const Ending& given, int64_t pixels, int64_t channels) {
  const Ending ending = given;
  if (ending.activation.kind == Function::Silu)
    return BendInPlace<T>(ending, pixels, channels, [](Floats<T> x) { return Silu<T>(x); });
  BendInPlace<T>(ending, pixels, channels, [](Floats<T> x) { return Sigmoid<T>(x); });
}

template <typename T, typename Combine>
MX_INLINE float Fold(Floats<T> vector, Combine combine) {
  if constexpr (kLanes<T> == 1) {
    return vector;
  } else {
    float lanes[kLanes<T>];
    Store<T>(vector, lanes);
    Four four = LoadFour(lanes);
    MX_UNROLLED for (int64_t i = 4; i < kLanes<T>; i += 4) four = combine(four, LoadFour(lanes + i));
    four = combine(four, __builtin_shufflevector(four, four, 2, 3, 0, 1));
    return combine(four[0], four[1]);
  }
}

template <typename T, typename Combine>
MX_INLINE float FoldRow(const float* in, int64_t length, float start, Combine combine) {
  Floats<T> sums[2]{Splat<T>(start), Splat<T>(start)};
  int64_t i = 0;
  for (; i + 2 * kLanes<T> <= length; i += 2 * kLanes<T>) {
    MX_UNROLLED for (int v = 0; v < 2; ++v) sums[v] = combine(sums[v], Load<T>(in + i + v * kLanes<T>));
  }
  float total = Fold<T>(combine(sums[0], sums[1]), combine);
  for (; i < length; ++i) total = combine(total, in[i]);
  return total;
}

template <typename T>
MX_INLINE float ReduceRow(Reduction reduction, const float* in, int64_t length) {
  if (reduction == Reduction::Max)
    return FoldRow<T>(in, length, -__builtin_huge_valf(), [](auto most, auto value) { return Max(value, most); });
  const float sum = FoldRow<T>(in, length, 0, [](auto a, auto b) { return a + b; });
  return reduction == Reduction::Mean ? sum / static_cast<float>(length) : sum;
}

template <typename T>
void SoftmaxRows(const Elements& job) {
  const int64_t length = job.length;
  // Two loops, so that the chain of one row is short enough for the core to overlap it with the next.
  for (int64_t row = 0; row < job.rows; ++row) {
    const float* in = job.a.data + row * job.a.rowStep;
    float* out = job.out.data + row * job.out.rowStep;
    const float most = ReduceRow<T>(Reduction::Max, in, length);
    for (int64_t i = 0; i < length; i = NextVector<T>(i, length)) Store<T>(Exp<T>(Load<T>(in + i) - most), out + i);
  }
  for (int64_t row = 0; row < job.rows; ++row) {
    float* out = job.out.data + row * job.out.rowStep;
    const float scale = 1 / ReduceRow<T>(Reduction::Sum, out, length);
    const Floats<T> last = Load<T>(out + length - kLanes<T>) * scale;
    for (int64_t i = 0; i < length - kLanes<T>; i += kLanes<T>) Store<T>(Load<T>(out + i) * scale, out + i);
    Store<T>(last, out + length - kLanes<T>);
  }
}

template <typename T>
void ReduceColumns(Reduction reduction, const float* in, int64_t rows, int64_t rowStep, int64_t columns, float* out) {
  constexpr int kChains = 4;
  const bool max = reduction == Reduction::Max;
  const auto combine = [max](Floats<T> sum, Floats<T> value) { return max ? T::AtLeast(value, sum) : sum + value; };
  for (int64_t c = 0; c < columns; c = NextVector<T>(c, columns)) {
    Floats<T> sums[kChains];
    MX_UNROLLED for (Floats<T>& sum : sums) sum = Splat<T>(max ? -__builtin_huge_valf() : 0);
    int64_t row = 0;
    for (; row + kChains <= rows; row += kChains) {
      MX_UNROLLED for (int i = 0; i < kChains; ++i) sums[i] = combine(sums[i], Load<T>(in + (row + i) * rowStep + c));
    }
    for (; row < rows; ++row) sums[0] = combine(sums[0], Load<T>(in + row * rowStep + c));
    const Floats<T> total = combine(combine(sums[0], sums[1]), combine(sums[2], sums[3]));
    Store<T>(reduction == Reduction::Mean ? total / static_cast<float>(rows) : total, out + c);
  }
}

}  // namespace MxBase::Layers::Simd
