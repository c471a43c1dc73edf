#pragma once

#include "MxBase/Ops/Layers/Simd/Vectors.h"

// Copies that full vectors do not suit. They are templates only so that each target has its own.
namespace MxBase::Layers::Simd {

using Four = float __attribute__((vector_size(16)));
using UnalignedFour = float __attribute__((vector_size(16), aligned(4)));

MX_INLINE Four LoadFour(const float* from) {
  return *reinterpret_cast<const UnalignedFour*>(from);
}
MX_INLINE void StoreFour(Four four, float* to) {
  *reinterpret_cast<UnalignedFour*>(to) = four;
}

/// For rows of 4 to 8.
template <typename T>
void CopyShortRows(const Elements job) {  // NOLINT(performance-unnecessary-value-param): stores cannot change a copy.
  const int64_t last = job.length - 4;
  for (int64_t row = 0; row < job.rows; ++row) {
    const float* in = job.a.data + row * job.a.rowStep;
    float* out = job.out.data + row * job.out.rowStep;
    StoreFour(LoadFour(in), out);
    StoreFour(LoadFour(in + last), out + last);
  }
}

/// Three planes of at least 4 pixels become one of colors.
template <typename T>
void Interleave(const float* in, int64_t planeStep, int64_t pixels, float* out) {
  for (int64_t next = 0; next < pixels; next += 4) {
    const int64_t i = Min(next, pixels - 4);
    const Four a = LoadFour(in + i);
    const Four b = LoadFour(in + planeStep + i);
    const Four c = LoadFour(in + 2 * planeStep + i);
    StoreFour(__builtin_shufflevector(__builtin_shufflevector(a, b, 0, 4, 1, 5), c, 0, 1, 4, 2), out + 3 * i);
    StoreFour(__builtin_shufflevector(__builtin_shufflevector(b, c, 1, 5, 2, 6), a, 0, 1, 6, 2), out + 3 * i + 4);
    StoreFour(__builtin_shufflevector(__builtin_shufflevector(a, b, 2, 6, 3, 7), c, 6, 2, 3, 7), out + 3 * i + 8);
  }
}

/// For at least 4 by 4 elements, whose columns are unbroken in the input and whose rows are in the output.
template <typename T>
void CopyTransposed(const Elements job) {  // NOLINT(performance-unnecessary-value-param): as above.
  constexpr int64_t kPiece = 64;
  for (int64_t first = 0; first < job.length; first += kPiece) {
    for (int64_t nextRow = 0; nextRow < job.rows; nextRow += 4) {
      const int64_t row = Min(nextRow, job.rows - 4);
      for (int64_t next = first; next < Min(first + kPiece, job.length); next += 4) {
        const int64_t i = Min(next, job.length - 4);
        Four in[4];
        MX_UNROLLED for (int k = 0; k < 4; ++k) in[k] = LoadFour(job.a.data + (i + k) * job.a.step + row);
        const Four halves[4]{
            __builtin_shufflevector(in[0], in[1], 0, 4, 1, 5), __builtin_shufflevector(in[2], in[3], 0, 4, 1, 5),
            __builtin_shufflevector(in[0], in[1], 2, 6, 3, 7), __builtin_shufflevector(in[2], in[3], 2, 6, 3, 7)};
        float* out = job.out.data + row * job.out.rowStep + i;
        MX_UNROLLED for (int k = 0; k < 4; k += 2) {
          StoreFour(__builtin_shufflevector(halves[k], halves[k + 1], 0, 1, 4, 5), out + k * job.out.rowStep);
          StoreFour(__builtin_shufflevector(halves[k], halves[k + 1], 2, 3, 6, 7), out + (k + 1) * job.out.rowStep);
        }
      }
    }
  }
}

/// False if none of them fits.
template <typename T>
bool TryCopy(const Elements& job) {
  if (job.length < 4) return false;
  if (job.a.step == 1 && job.out.step == 1 && job.length <= 8) {
    CopyShortRows<T>(job);
  } else if (job.a.step == 1 && job.rows == 3 && job.out.rowStep == 1 && job.out.step == 3) {
    Interleave<T>(job.a.data, job.a.rowStep, job.length, job.out.data);
  } else if (job.a.rowStep == 1 && job.rows >= 4 && job.out.step == 1) {
    CopyTransposed<T>(job);
  } else {
    return false;
  }
  return true;
}

}  // namespace MxBase::Layers::Simd
