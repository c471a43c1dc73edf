#pragma once

#include "MxBase/Ops/Layers/Simd/Rows.h"

namespace MxBase::Layers::Simd {

template <typename T>
constexpr int kPanelVectors = T::kSums / 6;

/// All pixels times one panel, a tile at a time, with the tile's sums in registers.
template <typename T, bool kPairs, int kVectors, bool kFar>
__attribute__((noinline)) void MultiplyPanel(const Product& job, const float* panel, int64_t firstChannel) {
  constexpr int kPixels = T::kSums / kVectors >= 8 ? 8 : T::kSums / kVectors;
  static_assert(kPixelMultiple % kPixels == 0);
  const int64_t channel = Min(firstChannel, job.channels - kLanes<T>);
  const int64_t last = Min((kVectors - 1) * kLanes<T>, job.channels - kLanes<T> - channel);

  // The next panel is fetched evenly over the work on this one.
  constexpr int64_t kRowBytes = kVectors * sizeof(Floats<T>);
  const char* ahead = reinterpret_cast<const char*>(panel) + (job.runs * job.runLength + 1) * kRowBytes;
  const int64_t pace = (kRowBytes * kPixels - 1) / Max<int64_t>(job.pixels, kPixels) + 1;

  for (int64_t pixel = 0; pixel < job.pixels; pixel += kPixels) {
    const int64_t count = job.pixels - pixel;
    int64_t starts[kPixels];
    MX_UNROLLED for (int p = 0; p < kPixels; ++p) starts[p] = job.starts[pixel + p];
    if (count < kPixels) [[unlikely]] {
      MX_UNROLLED for (int p = 1; p < kPixels; ++p) starts[p] = p < count ? starts[p] : starts[0];
    }
    // The stores are too scattered for the hardware to foresee.
    const float* out = job.ending.out + pixel * job.ending.outStep + channel;
    MX_UNROLLED for (int p = 0; p < kPixels; ++p) {
      MX_UNROLLED for (int v = kVectors - 1; v >= 0; v -= 16 / kLanes<T>) __builtin_prefetch(out + v * kLanes<T>, 1);
      Advance(out, job.ending.outStep);
    }
    Floats<T> sums[kPixels * kVectors];
    MX_UNROLLED for (int i = 0; i < kPixels * kVectors; ++i) sums[i] = Load<T>(panel + i % kVectors * kLanes<T>);
    const float* row = panel;
    int64_t run = 0;
    do {
      const float* in = job.in + job.runStarts[run];
      const float* const end = in + job.runLength;
      do {
        Advance(row, kVectors * kLanes<T>);
        if constexpr (kFar) __builtin_prefetch(ahead += pace, 0, 2);
        Floats<T> weights[kVectors];
        MX_UNROLLED for (int v = 0; v < kVectors; ++v) weights[v] = Load<T>(row + v * kLanes<T>);
        MX_UNROLLED for (int p = 0; p < kPixels; ++p) {
          const Floats<T> value = Splat<T>(in[starts[p]]);
          MX_UNROLLED for (int v = 0; v < kVectors; ++v) {
            Floats<T>& sum = sums[p * kVectors + v];
            if constexpr (kPairs) {
              sum = T::AddPairProducts(sum, value, weights[v]);
            } else {
              sum += value * weights[v];
            }
          }
        }
        Advance(in, 1);
      } while (in != end);
    } while (++run != job.runs);
    Finish<T, kPixels, kVectors>(sums, job.ending, pixel, count, channel, last);
  }
}

template <typename T, bool kPairs, int kMost>
MX_INLINE void MultiplyPanelOf(int64_t vectors, const Product& job, const float* panel, int64_t firstChannel) {
  if constexpr (kMost > 1) {
    if (vectors < kMost) return MultiplyPanelOf<T, kPairs, kMost - 1>(vectors, job, panel, firstChannel);
  }
  if constexpr (kMost == kPanelVectors<T>) {
    if (job.farWeights) return MultiplyPanel<T, kPairs, kMost, true>(job, panel, firstChannel);
  }
  MultiplyPanel<T, kPairs, kMost, false>(job, panel, firstChannel);
}

template <typename T, bool kPairs>
void Multiply(const Product& job) {
  const int64_t rows = job.runs * job.runLength + 1;
  for (int64_t first = 0; first < job.channels;) {
    const int64_t left = (job.channels - first + kLanes<T> - 1) / kLanes<T>;
    const int64_t vectors = left <= kPanelVectors<T> + 1 ? left : kPanelVectors<T>;
    MultiplyPanelOf<T, kPairs, kPanelVectors<T> + 1>(vectors, job, job.matrix + first * rows, first);
    first += vectors * kLanes<T>;
  }
}

/// The lanes lie along a pixel's values, and then across pixels for the activation.
template <typename T>
void MultiplyByColumn(const Product& job) {
  for (int64_t pixel = 0; pixel < job.pixels; pixel += kLanes<T>) {
    const int64_t count = Min(kLanes<T>, job.pixels - pixel);
    float sums[kLanes<T>]{};
    for (int64_t p = 0; p < count; ++p) {
      const float* in = job.in + job.starts[pixel + p];
      Floats<T> sum{};
      for (int64_t k = 0; k < job.runLength; k += kLanes<T>) sum += Load<T>(in + k) * Load<T>(job.matrix + 1 + k);
      sums[p] = Fold<T>(sum, [](auto a, auto b) { return a + b; });
    }
    Floats<T> results[1]{Load<T>(sums) + job.matrix[0]};
    Activate<T>(job.ending.activation, results);
    Store<T>(results[0], sums);
    for (int64_t p = 0; p < count; ++p) job.ending.out[(pixel + p) * job.ending.outStep] = sums[p];
  }
}

template <typename T>
void Pair(const float* in, int64_t pixels, int64_t step, int64_t channels, float* out) {
  constexpr uint32_t kHalf = 0x8000;
  for (; pixels > 0; --pixels, in += step) {
    for (int64_t c = 0; c < channels; c += 2 * kLanes<T>, out += kLanes<T>) {
      const Bits<T> low = (BitsOf<T>(Load<T>(in + c)) + kHalf) >> 16;
      const Bits<T> high = (BitsOf<T>(Load<T>(in + c + kLanes<T>)) + kHalf) & 0xFFFF0000U;
      Store<T>(FromBits<T>(low | high), out);
    }
  }
}

}  // namespace MxBase::Layers::Simd
