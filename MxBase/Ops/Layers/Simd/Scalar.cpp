#include "MxBase/Ops/Layers/Simd/Kernels.h"

namespace MxBase::Layers {
namespace {

// For layers with fewer channels than any vector has lanes.
struct Scalar {
  using Floats = float;
  using Unaligned = float;
  using Bits = uint32_t;
  static constexpr int kSums = 12;
  static constexpr const KernelSet* kNarrower = &kScalar;

  static float AtLeast(float x, float low) { return Simd::Max(x, low); }
  static float AtMost(float x, float high) { return Simd::Min(x, high); }
  static void KeepInRegister(float& /*value*/) {}
};

}  // namespace

constinit const KernelSet kScalar = Simd::KernelsOf<Scalar>("scalar");

}  // namespace MxBase::Layers
