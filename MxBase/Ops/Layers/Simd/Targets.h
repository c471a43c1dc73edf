#pragma once

#include "MxBase/Ops/Layers/KernelSet.h"

// Each is the same source, compiled in a file of its own with that instruction set's options.
namespace MxBase::Layers {

extern const KernelSet kAvx512Bf16;
extern const KernelSet kAvx512;
extern const KernelSet kAvx2;
/// NEON or SSE2.
extern const KernelSet kBaseline;
extern const KernelSet kScalar;

}  // namespace MxBase::Layers
