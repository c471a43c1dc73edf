#include "MxBase/Ops/Layers/Simd/Kernels.h"

namespace MxBase::Layers {
namespace {

struct Baseline : Simd::PlainTarget<4> {
#ifdef __aarch64__
  static constexpr int kSums = 24;
  static constexpr const char* kName = "NEON";
#else
  static constexpr int kSums = 12;
  static constexpr const char* kName = "SSE2";
#endif
  static constexpr const KernelSet* kNarrower = &kScalar;
};

}  // namespace

constinit const KernelSet kBaseline = Simd::KernelsOf<Baseline>(Baseline::kName);

}  // namespace MxBase::Layers
