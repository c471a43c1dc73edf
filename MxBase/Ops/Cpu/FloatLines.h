#pragma once

#include <cstddef>

#include "MxBase/Ops/Reductions.h"

// SIMD loops over contiguous floats, of any length, from which the reductions are built.
namespace MxBase::FloatLines {

/// NaN is skipped, so `min` is above `max` if there is nothing else.
struct Extremes {
  float min;
  float max;
};

/// Of the elements, their absolute values or their squares. It is exact for whole numbers from 0 to 255.
double Total(Reduction reduction, const float* in, size_t count);
/// Bytes add up faster than they become floats.
uint64_t TotalOfBytes(const uint8_t* in, size_t count);
Extremes ExtremesOf(const float* in, size_t count);
/// `value` must be there.
size_t IndexOf(const float* in, size_t count, float value);
/// Copies every `stride`th element.
void Pick(const float* in, size_t stride, size_t count, float* out);
/// out = (in + offset) * gain.
void Rescale(const float* in, size_t count, float offset, float gain, float* out);
/// Where `in` beats `best`, it replaces it and `index` goes into `indices`.
void KeepLarger(const float* in, size_t count, float index, float* best, float* indices);

}  // namespace MxBase::FloatLines
