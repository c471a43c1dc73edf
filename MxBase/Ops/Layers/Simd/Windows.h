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

/// Each input vector is loaded once for all the pixels that it reaches.
template <typename T, int kSize, int kStride, int kPixels, bool kAtEdge>
__attribute__((noinline)) void DepthwiseTile(const Sweep& job, Taps rows, int64_t pixel) {
  constexpr int kColumns = (kPixels - 1) * kStride + kSize;
  const int64_t channels = job.in.channels;
  const int64_t step = job.in.step;
  const int64_t rowStep = job.in.width * step;
  const int64_t count = Min<int64_t>(job.right - pixel, kPixels);
  const int64_t left = pixel * kStride - job.x.padBefore;
  const int64_t columns = Min(job.in.width - left, (count - 1) * kStride + kSize);
  const float* corner = job.in.data + (job.row * job.y.stride - job.y.padBefore + rows.begin) * rowStep + left * step;
  for (int64_t c = 0; c < channels; c = NextVector<T>(c, channels)) {
    Floats<T> sums[kPixels];
    MX_UNROLLED for (Floats<T>& sum : sums) sum = Load<T>(job.weights + c);
    const float* taps = job.weights + (rows.begin * kSize + 1) * channels + c;
    const float* row = corner + c;
    const float* const end = job.weights + (rows.end * kSize + 1) * channels;
    for (; taps < end; row += rowStep, taps += kSize * channels) {
      Floats<T> weights[kSize];
      MX_UNROLLED for (int x = 0; x < kSize; ++x) weights[x] = Load<T>(taps + x * channels);
      const float* in = row;
      MX_UNROLLED for (int column = 0; column < kColumns; ++column, Advance(in, step)) {
        if (kAtEdge && column >= columns) break;
        if (kAtEdge && column < kSize && left + column < 0) continue;
        Floats<T> value = Load<T>(in);
        T::KeepInRegister(value);
        MX_UNROLLED for (int p = 0; p < kPixels; ++p) {
          if (const int x = column - p * kStride; x >= 0 && x < kSize) sums[p] += value * weights[x];
        }
      }
    }
    Finish<T, kPixels, 1>(sums, job.ending, pixel, kAtEdge ? count : kPixels, c);
  }
}

// Long tiles hide the latency of the sums. The grids of most networks are a multiple of the short one, or one less.
template <typename T, int kSize, int kStride>
void DepthwiseRow(const Sweep& job, Taps rows) {
  constexpr int kShort = 7;
  constexpr int kLong = kSize == 3 ? 12 : kShort;
  for (int64_t pixel = job.left; pixel < job.right;) {
    const int64_t left = pixel * kStride - job.x.padBefore;
    const int64_t count = job.right - pixel;
    const auto isInside = [&](int pixels) {
      return left >= 0 && left + (pixels - 1) * kStride + kSize <= job.in.width && pixels <= count;
    };
    if (isInside(kLong) && (count > 2 * kShort)) {
      DepthwiseTile<T, kSize, kStride, kLong, false>(job, rows, pixel);
      pixel += kLong;
      continue;
    }
    isInside(kShort) ? DepthwiseTile<T, kSize, kStride, kShort, false>(job, rows, pixel)
                     : DepthwiseTile<T, kSize, kStride, kShort, true>(job, rows, pixel);
    pixel += kShort;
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
        Finish<T, 1, 1>(sums, job.ending, pixel, 1, c);
      });
}

/// For a window of that side that lies wholly in the picture. Gives the first pixel from which one does not.
template <typename T, int kSize>
int64_t MaxOfWholeWindows(const Sweep& job, int64_t pixel) {
  const Picture in = job.in;
  const int64_t top = job.row * job.y.stride - job.y.padBefore;
  for (; pixel < job.right && pixel * job.x.stride - job.x.padBefore + kSize <= in.width; ++pixel) {
    const float* corner = in.data + (top * in.width + pixel * job.x.stride - job.x.padBefore) * in.step;
    float* out = job.ending.out + pixel * job.ending.outStep;
    for (int64_t c = 0; c < in.channels; c = NextVector<T>(c, in.channels)) {
      Floats<T> most = Load<T>(corner + c);
      MX_UNROLLED for (int i = 1; i < kSize * kSize; ++i) most =
          T::AtLeast(Load<T>(corner + (i / kSize * in.width + i % kSize) * in.step + c), most);
      Store<T>(most, out + c);
    }
  }
  return pixel;
}

template <typename T>
void PoolAnyWindows(const Sweep& job, Reduction reduction) {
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
void PoolRow(const Sweep& job, Reduction reduction) {
  const int64_t size = job.x.size;
  const int64_t top = job.row * job.y.stride - job.y.padBefore;
  if (reduction != Reduction::Max || (size != 2 && size != 3) || job.y.size != size ||
      job.x.dilation * job.y.dilation > 1 || top < 0 || top + size > job.in.height) {
    return PoolAnyWindows<T>(job, reduction);
  }
  Sweep edge = job;
  edge.right = Min(job.right, (job.x.padBefore + job.x.stride - 1) / job.x.stride);
  PoolAnyWindows<T>(edge, reduction);
  edge.left = size == 2 ? MaxOfWholeWindows<T, 2>(job, edge.right) : MaxOfWholeWindows<T, 3>(job, edge.right);
  edge.right = job.right;
  PoolAnyWindows<T>(edge, reduction);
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
