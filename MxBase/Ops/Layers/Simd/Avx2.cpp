#include <immintrin.h>

#include "MxBase/Ops/Layers/Simd/Kernels.h"

namespace MxBase::Layers {
namespace {

struct Avx2 : Simd::PlainTarget<8> {
  static constexpr int kSums = 12;
  static constexpr const KernelSet* kNarrower = &kBaseline;

  static MX_INLINE Floats AtLeast(Floats x, Floats low) { return _mm256_max_ps(low, x); }
  static MX_INLINE Floats AtMost(Floats x, Floats high) { return _mm256_min_ps(high, x); }
  static MX_INLINE void KeepInRegister(Floats& vector) { asm("" : "+x"(vector)); }
};

}  // namespace

constinit const KernelSet kAvx2 = Simd::KernelsOf<Avx2>("AVX2");

}  // namespace MxBase::Layers
