#include "MxBase/Ops/Layers/Packing.h"

#include <sys/mman.h>

#include <new>

namespace MxBase::Layers {
namespace {

float* Allocate(int64_t count) {
  constexpr int64_t kHugePage = int64_t{2} << 20;
  const int64_t bytes = RoundUp(count + 1, kFloatsOfLine) * int64_t{sizeof(float)};
  const int64_t alignment = bytes >= kHugePage ? kHugePage : kFloatsOfLine * int64_t{sizeof(float)};
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, bytes) != 0) throw std::bad_alloc();
  if (alignment == kHugePage) madvise(memory, bytes, MADV_HUGEPAGE);
  return static_cast<float*>(memory);
}

}  // namespace

AlignedFloats::AlignedFloats(int64_t count) : data_(Allocate(count), &std::free), count_(count) {}

void Pack(const KernelSet& kernels, Strided<const float> weights, int64_t depth, int64_t channels, const float* bias,
          float* packed) {
  const int64_t lanes = kernels.lanes;
  const int64_t vectors = DivideUp(channels, lanes);
  for (int64_t first = 0; first < vectors;) {
    const int64_t width = vectors - first <= kernels.panelVectors + 1 ? vectors - first : kernels.panelVectors;
    for (int64_t v = 0; v < width; ++v) {
      const int64_t channel = std::min((first + v) * lanes, channels - lanes);
      float* column = packed + v * lanes;
      for (int64_t i = 0; i < lanes; ++i) column[i] = bias != nullptr ? bias[channel + i] : 0;
      kernels.map({.rows = depth,
                   .length = lanes,
                   .a = {weights.data + channel * weights.step, weights.rowStep, weights.step},
                   .out = {column + width * lanes, width * lanes, 1}});
    }
    packed += (depth + 1) * width * lanes;
    first += width;
  }
}

std::vector<int32_t> PixelStarts(int64_t pixels, int64_t width, int64_t step, int64_t rowStep) {
  std::vector<int32_t> starts(RoundUp(pixels, kPixelMultiple));
  for (int64_t i = 0; i < pixels; ++i) starts[i] = static_cast<int32_t>(i / width * rowStep + i % width * step);
  return starts;
}

}  // namespace MxBase::Layers
