#include <immintrin.h>

#include "MxBase/Ops/Layers/Simd/Kernels.h"

namespace MxBase::Layers {
namespace {

// The compiler uses a bf16 instruction only where it is asked for by name, so one file serves both sets.
struct Avx512 : Simd::PlainTarget<16> {
  static constexpr int kSums = 24;
  static constexpr const KernelSet* kNarrower = &kAvx2;
  static constexpr __mmask16 kAll = 0xFFFF;

  // The forms with no mask make g++ 12 warn of its own headers.
  static MX_INLINE Floats AtLeast(Floats x, Floats low) { return _mm512_maskz_max_ps(kAll, low, x); }
  static MX_INLINE Floats AtMost(Floats x, Floats high) { return _mm512_maskz_min_ps(kAll, high, x); }
  static MX_INLINE void KeepInRegister(Floats& vector) { asm("" : "+v"(vector)); }
  static MX_INLINE Floats AddPairProducts(Floats sum, Floats a, Floats b) {
    return _mm512_dpbf16_ps(sum, __builtin_bit_cast(__m512bh, a), __builtin_bit_cast(__m512bh, b));
  }
};

}  // namespace

constinit const KernelSet kAvx512 = Simd::KernelsOf<Avx512>("AVX-512");
constinit const KernelSet kAvx512Bf16 = Simd::KernelsWithBf16<Avx512>("AVX-512-bf16");

}  // namespace MxBase::Layers
