#pragma once

#include "MxBase/Ops/Layers/Simd/Vectors.h"

// Tiles of 2 use the points 0, 1, -1 and infinity. Tiles of 4 use 0, the roots of 1/2 and of 2 with both signs, and
// infinity, which round less than whole numbers do.
namespace MxBase::Layers::Simd {

constexpr float kRootOfTwo = 1.41421356F;

template <typename Vector>
MX_INLINE void SpreadLine(const Vector (&d)[4], Vector (&out)[4]) {
  out[0] = d[0] - d[2];
  out[1] = d[1] + d[2];
  out[2] = d[2] - d[1];
  out[3] = d[3] - d[1];
}

template <typename Vector>
MX_INLINE void SpreadLine(const Vector (&d)[6], Vector (&out)[6]) {
  const Vector nearEven = d[4] - 2.0F * d[2];
  const Vector nearOdd = d[3] - 2.0F * d[1];
  const Vector farEven = d[4] - 0.5F * d[2];
  const Vector farOdd = d[3] - 0.5F * d[1];
  out[0] = (d[0] + d[4]) - 2.5F * d[2];
  out[1] = nearEven + (kRootOfTwo / 2) * nearOdd;
  out[2] = nearEven - (kRootOfTwo / 2) * nearOdd;
  out[3] = farEven + kRootOfTwo * farOdd;
  out[4] = farEven - kRootOfTwo * farOdd;
  out[5] = (d[1] + d[5]) - 2.5F * d[3];
}

template <typename Vector>
MX_INLINE void CollectLine(const Vector (&m)[4], Vector (&out)[2]) {
  out[0] = m[0] + m[1] + m[2];
  out[1] = m[1] - m[2] + m[3];
}

template <typename Vector>
MX_INLINE void CollectLine(const Vector (&m)[6], Vector (&out)[4]) {
  const Vector nearSum = m[1] + m[2];
  const Vector nearGap = m[1] - m[2];
  const Vector farSum = m[3] + m[4];
  const Vector farGap = m[3] - m[4];
  out[0] = m[0] + nearSum + farSum;
  out[1] = (kRootOfTwo / 2) * nearGap + kRootOfTwo * farGap;
  out[2] = 0.5F * nearSum + 2.0F * farSum;
  out[3] = m[5] + (kRootOfTwo / 4) * nearGap + (2 * kRootOfTwo) * farGap;
}

template <typename T, int kSide>
void SpreadTiles(const Tiles& job, const float* zeros) {
  constexpr int kPoints = kSide + 2;
  const Picture in = job.picture;
  const int64_t planeStep = job.planeStep;
  const int64_t across = (in.width + kSide - 1) / kSide;
  for (int64_t tile = 0; tile < job.count; ++tile) {
    const int64_t top = (job.first + tile) / across * kSide - 1;
    const int64_t left = (job.first + tile) % across * kSide - 1;
    const float* pixels[kPoints][kPoints];
    for (int y = 0; y < kPoints; ++y) {
      const int64_t width = top + y >= 0 && top + y < in.height ? in.width : 0;
      const float* row = in.data + ((top + y) * in.width + left) * in.step;
      MX_UNROLLED for (int x = 0; x < kPoints; ++x) pixels[y][x] =
          static_cast<uint64_t>(left + x) < static_cast<uint64_t>(width) ? row + x * in.step : zeros;
    }
    for (int64_t c = 0; c < in.channels; c = NextVector<T>(c, in.channels)) {
      Floats<T> rows[kPoints][kPoints];
      Floats<T> line[kPoints];
      MX_UNROLLED for (int y = 0; y < kPoints; ++y) {
        MX_UNROLLED for (int x = 0; x < kPoints; ++x) line[x] = Load<T>(pixels[y][x] + c);
        SpreadLine(line, rows[y]);
      }
      float* planes = job.planes + tile * in.channels + c;
      for (int x = 0; x < kPoints; ++x, planes += planeStep) {
        Floats<T> spread[kPoints];
        MX_UNROLLED for (int y = 0; y < kPoints; ++y) line[y] = rows[y][x];
        SpreadLine(line, spread);
        MX_UNROLLED for (int y = 0; y < kPoints; ++y) Store<T>(spread[y], planes + y * kPoints * planeStep);
      }
    }
  }
}

template <typename T, int kSide>
void CollectTiles(const Tiles& job, const float* bias, const Ending& ending) {
  constexpr int kPoints = kSide + 2;
  const Picture out = job.picture;
  const int64_t planeStep = job.planeStep;
  const int64_t across = (out.width + kSide - 1) / kSide;
  for (int64_t tile = 0; tile < job.count; ++tile) {
    const int64_t top = (job.first + tile) / across * kSide;
    const int64_t left = (job.first + tile) % across * kSide;
    const int64_t height = Min<int64_t>(kSide, out.height - top);
    for (int64_t c = 0; c < out.channels; c = NextVector<T>(c, out.channels)) {
      Floats<T> rows[kSide][kPoints];
      const float* planes = job.planes + tile * out.channels + c;
      for (int x = 0; x < kPoints; ++x, planes += planeStep) {
        Floats<T> line[kPoints];
        Floats<T> column[kSide];
        MX_UNROLLED for (int y = 0; y < kPoints; ++y) line[y] = Load<T>(planes + y * kPoints * planeStep);
        CollectLine(line, column);
        MX_UNROLLED for (int y = 0; y < kSide; ++y) rows[y][x] = column[y];
      }
      for (int64_t y = 0; y < height; ++y) {
        Floats<T> sums[kSide];
        CollectLine(rows[y], sums);
        MX_UNROLLED for (Floats<T>& sum : sums) sum += Load<T>(bias + c);
        Finish<T, kSide, 1>(sums, ending, (top + y) * out.width + left, out.width - left, c);
      }
    }
  }
}

template <typename T>
void Spread(const Tiles& job, int64_t side, const float* zeros) {
  side == 2 ? SpreadTiles<T, 2>(job, zeros) : SpreadTiles<T, 4>(job, zeros);
}

template <typename T>
void Collect(const Tiles& job, int64_t side, const float* bias, const Ending& ending) {
  side == 2 ? CollectTiles<T, 2>(job, bias, ending) : CollectTiles<T, 4>(job, bias, ending);
}

}  // namespace MxBase::Layers::Simd
