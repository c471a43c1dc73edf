#include "MxBase/Ops/Layers/KernelSet.h"

#include <cstdlib>
#include <string>
#include <vector>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Ops/Layers/Simd/Targets.h"

namespace MxBase::Layers {

std::span<const KernelSet* const> KernelSets() {
  static const std::vector<const KernelSet*> sets = [] {
    std::vector<const KernelSet*> found;
#ifdef __x86_64__
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
    if (avx512 && __builtin_cpu_supports("avx512bf16")) found.push_back(&kAvx512Bf16);
    if (avx512) found.push_back(&kAvx512);
    if (avx2) found.push_back(&kAvx2);
#endif
    found.push_back(&kBaseline);
    return found;
  }();
  return sets;
}

const KernelSet& ChosenKernels() {
  const char* typed = std::getenv("MXBASE_INSTRUCTIONS");
  if (typed == nullptr || *typed == 0) return *KernelSets().front();
  std::vector<std::string> names;
  for (const KernelSet* set : KernelSets()) {
    if (Lowercase(typed) == Lowercase(set->name)) return *set;
    names.emplace_back(set->name);
  }
  Fail(ErrorCode::InvalidArgument, "MXBASE_INSTRUCTIONS is '{}', but this CPU has only {}", typed, Join(names));
}

bool Bf16IsFaster() {
#ifdef __x86_64__
  return __builtin_cpu_is("amd");
#else
  return false;
#endif
}

}  // namespace MxBase::Layers
