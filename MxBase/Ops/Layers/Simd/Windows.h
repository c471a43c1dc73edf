#pragma once

#include "MxBase/Ops/Layers/Simd/Vectors.h"

namespace MxBase::Layers::Simd {

/// The taps of a window that fall inside the picture.
struct Taps {
  int64_t begin;
  int64_t end;
};

MX_INLINE Taps TapsInside(const Slide& slide, int64_t start, int64_t length) {
  Taps taps{0, slide.size};
  while (taps.begin < taps.end && start + taps.begin * slide.dilation < 0) ++taps.begin;
  while (taps.end > taps.begin && start + (taps.end - 1) * slide.dilation >= length) --taps.end;
  return taps;
}

// The grids of most networks are a multiple of this, or one less.
constexpr int kSweptPixels = 7;

/// Each input vector is loaded once for all the pixels that it reaches.
template <typename T, int kSize, int kStride, bool kAtEdge>
__attribute__((noinline)) void DepthwiseTile(const Sweep& job, Taps rows, int64_t pixel) {
  constexpr int kColumns = (kSweptPixels - 1) * kStride + kSize;
  const int64_t channels = job.in.channels;
  const int64_t step = job.in.step;
  const int64_t rowStep = job.in.width * step;
  const int64_t count = Min<int64_t>(job.right - pixel, kSweptPixels);
  const int64_t left = pixel * kStride - job.x.padBefore;
  const int64_t columns = Min(job.in.width - left, (count - 1) * kStride + kSize);
  const float* corner = job.in.data + (job.row * job.y.stride - job.y.padBefore + rows.begin) * rowStep + left * step;
  for (int64_t c = 0; c < channels; c = NextVector<T>(c, channels)) {
    Floats<T> sums[kSweptPixels];
    MX_UNROLLED for (Floats<T>& sum : sums) sum = Load<T>(job.weights + c);
    const float* taps = job.weights + (rows.begin * kSize + 1) * channels + c;
    const float* row = corner + c;
    for (int64_t y = rows.begin; y < rows.end; ++y, row += rowStep, taps += kSize * channels) {
      Floats<T> weights[kSize];
      MX_UNROLLED for (int x = 0; x < kSize; ++x) weights[x] = Load<T>(taps + x * channels);
      MX_UNROLLED for (int column = 0; column < kColumns; ++column) {
        if (kAtEdge && column >= columns) break;
        if (kAtEdge && column < kSize && left + column < 0) continue;
        Floats<T> value = Load<T>(row + column * step);
        T::KeepInRegister(value);
        MX_UNROLLED for (int p = 0; p < kSweptPixels; ++p) {
          if (const int x = column - p * kStride; x >= 0 && x < kSize) sums[p] += value * weights[x];
        }
      }
    }
    Finish<T, kSweptPixels, 1>(sums, job.ending, pixel, kAtEdge ? count : kSweptPixels, {c});
  }
}

template <typename T, int kSize, int kStride>
void DepthwiseRow(const Sweep& job, Taps rows) {
  for (int64_t pixel = job.left; pixel < job.right; pixel += kSweptPixels) {
    const int64_t left = pixel * kStride - job.x.padBefore;
    if (left >= 0 && left + (kSweptPixels - 1) * kStride + kSize <= job.in.width && pixel + kSweptPixels <= job.right) {
      DepthwiseTile<T, kSize, kStride, false>(job, rows, pixel);
    } else {
      DepthwiseTile<T, kSize, kStride, true>(job, rows, pixel);
    }
  }
}

/// For any window. `take` gets a sum, a value and the number of its tap.
template <typename T, typename Start, typename Take, typename End>
MX_INLINE void SweepPixels(const Sweep& job, Start start, Take take, End end) {
  const Picture& in = job.in;
  const int64_t top = job.row * job.y.stride - job.y.padBefore;
  const Taps rows = TapsInside(job.y, top, in.height);
  const int64_t step = job.x.dilation * in.step;
  for (int64_t pixel = job.left; pixel < job.right; ++pixel) {
    const int64_t left = pixel * job.x.stride - job.x.padBefore;
    const Taps columns = TapsInside(job.x, left, in.width);
    for (int64_t c = 0; c < in.channels; c = NextVector<T>(c, in.channels)) {
      Floats<T> sum = start(c);
      for (int64_t y = rows.begin; y < rows.end; ++y) {
        const float* row = in.data + ((top + y * job.y.dilation) * in.width + left) * in.step + c;
        for (int64_t x = columns.begin; x < columns.end; ++x)
          sum = take(sum, Load<T>(row + x * step), y * job.x.size + x, c);
      }
      end(sum, pixel, c, (rows.end - rows.begin) * (columns.end - columns.begin));
    }
  }
}

template <typename T>
void Depthwise(const Sweep& job) {
  if (job.x.dilation == 1 && job.y.dilation == 1 && job.x.padBefore < job.x.size) {
    const Taps rows = TapsInside(job.y, job.row * job.y.stride - job.y.padBefore, job.in.height);
    if (job.x.size == 3 && job.x.stride == 1) return DepthwiseRow<T, 3, 1>(job, rows);
    if (job.x.size == 3 && job.x.stride == 2) return DepthwiseRow<T, 3, 2>(job, rows);
    if (job.x.size == 5 && job.x.stride == 1) return DepthwiseRow<T, 5, 1>(job, rows);
    if (job.x.size == 5 && job.x.stride == 2) return DepthwiseRow<T, 5, 2>(job, rows);
    if (job.x.size == 7 && job.x.stride == 1) return DepthwiseRow<T, 7, 1>(job, rows);
  }
  SweepPixels<T>(
      job, [&](int64_t c) { return Load<T>(job.weights + c); },
      [&](Floats<T> sum, Floats<T> value, int64_t tap, int64_t c) {
        return sum + value * Load<T>(job.weights + (tap + 1) * job.in.channels + c);
      },
      [&](Floats<T> sum, int64_t pixel, int64_t c, int64_t /*taps*/) {
        Floats<T> sums[1]{sum};
        Finish<T, 1, 1>(sums, job.ending, pixel, 1, {c});
      });
}

template <typename T>
void PoolRow(const Sweep& job, Reduction reduction) {
  float* out = job.ending.out;
  const int64_t step = job.ending.outStep;
  const auto store = [=](Floats<T> sum, int64_t pixel, int64_t c, int64_t taps) {
    Store<T>(reduction == Reduction::Mean ? sum / static_cast<float>(taps) : sum, out + pixel * step + c);
  };
  if (reduction == Reduction::Max) {
    SweepPixels<T>(
        job, [](int64_t) { return Splat<T>(-__builtin_huge_valf()); },
        [](Floats<T> most, Floats<T> value, int64_t, int64_t) { return T::AtLeast(value, most); }, store);
  } else {
    SweepPixels<T>(
        job, [](int64_t) { return Floats<T>{}; },
        [](Floats<T> sum, Floats<T> value, int64_t, int64_t) { return sum + value; }, store);
  }
}

template <typename T>
void Blend(const float* const* corners, float down, float across, int64_t channels, float* out) {
  const auto mix = [](Floats<T> a, Floats<T> b, float share) { return a + (b - a) * share; };
  for (int64_t c = 0; c < channels; c = NextVector<T>(c, channels)) {
    Floats<T> value = Load<T>(corners[0] + c);
    if (down != 0 || across != 0) {
      value = mix(mix(value, Load<T>(corners[1] + c), across),
                  mix(Load<T>(corners[2] + c), Load<T>(corners[3] + c), across), down);
    }
    Store<T>(value, out + c);
  }
}

}  // namespace MxBase::Layers::Simd
