// The kernels with AVX-512's lanes and tiles, and bf16 as Intel defines it, in instructions that any CPU has.
#include "MxBase/Ops/Layers/Simd/Kernels.h"
#include "tests/Model/Native/Nets.h"

namespace MxBase::Layers {
namespace {

struct Wide : Simd::PlainTarget<16> {
  static constexpr int kSums = 24;
  static constexpr const KernelSet* kNarrower = &kBaseline;

  static Floats AddPairProducts(Floats sum, Floats a, Floats b) {
    const auto high = [](Floats pairs) { return Simd::FromBits<Wide>(Simd::BitsOf<Wide>(pairs) & 0xFFFF0000U); };
    const auto low = [](Floats pairs) { return Simd::FromBits<Wide>(Simd::BitsOf<Wide>(pairs) << 16); };
    return sum + high(a) * high(b) + low(a) * low(b);
  }
};

}  // namespace

constinit const KernelSet kEmulatedWide = Simd::KernelsWithBf16<Wide>("emulated-wide");

}  // namespace MxBase::Layers
