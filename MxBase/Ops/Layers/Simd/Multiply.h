#pragma once

#include "MxBase/Ops/Layers/Simd/Vectors.h"

namespace MxBase::Layers::Simd {

template <typename T>
constexpr int kPanelVectors = T::kSums / 6;

/// All pixels times one panel, a tile at a time, with the tile's sums in registers.
template <typename T, bool kPairs, int kVectors>
__attribute__((noinline)) void MultiplyPanel(const Product& job, const float* panel, int64_t firstChannel) {
  constexpr int kPixels = T::kSums / kVectors >= 8 ? 8 : T::kSums / kVectors;
  static_assert(kPixelMultiple % kPixels == 0);
  int64_t channels[kVectors];
  MX_UNROLLED for (int v = 0; v < kVectors; ++v) channels[v] = firstChannel + v * kLanes<T>;
  channels[kVectors - 1] = Min(channels[kVectors - 1], job.channels - kLanes<T>);

  for (int64_t pixel = 0; pixel < job.pixels; pixel += kPixels) {
    const int64_t count = job.pixels - pixel;
    const float* in[kPixels];
    MX_UNROLLED for (int p = 0; p < kPixels; ++p) in[p] = job.in + job.starts[pixel + p];
    if (count < kPixels) [[unlikely]] {
      MX_UNROLLED for (int p = 1; p < kPixels; ++p) in[p] = p < count ? in[p] : in[0];
    }
    Floats<T> sums[kPixels * kVectors];
    MX_UNROLLED for (int i = 0; i < kPixels * kVectors; ++i) sums[i] = Load<T>(panel + i % kVectors * kLanes<T>);
    const float* row = panel;
    int64_t run = 0;
    do {
      int64_t k = job.runStarts[run];
      const int64_t end = k + job.runLength;
      do {
        row += kVectors * kLanes<T>;
        Floats<T> weights[kVectors];
        MX_UNROLLED for (int v = 0; v < kVectors; ++v) weights[v] = Load<T>(row + v * kLanes<T>);
        MX_UNROLLED for (int p = 0; p < kPixels; ++p) {
          const Floats<T> value = Splat<T>(in[p][k]);
          MX_UNROLLED for (int v = 0; v < kVectors; ++v) {
            Floats<T>& sum = sums[p * kVectors + v];
            if constexpr (kPairs) {
              sum = T::AddPairProducts(sum, value, weights[v]);
            } else {
              sum += value * weights[v];
            }
          }
        }
      } while (++k != end);
    } while (++run != job.runs);
    Finish<T, kPixels, kVectors>(sums, job.ending, pixel, count, channels);
  }
}

template <typename T, bool kPairs, int kMost>
MX_INLINE void MultiplyPanelOf(int64_t vectors, const Product& job, const float* panel, int64_t firstChannel) {
  if constexpr (kMost > 1) {
    if (vectors < kMost) return MultiplyPanelOf<T, kPairs, kMost - 1>(vectors, job, panel, firstChannel);
  }
  MultiplyPanel<T, kPairs, kMost>(job, panel, firstChannel);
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
