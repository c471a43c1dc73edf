#pragma once

#include "MxBase/Model/Engines/Native/Passes.h"

namespace MxBase::Native {

/// Of the cache that a core has to itself.
int64_t CacheBytes();

/// A net that is ready to run: its kernels chosen, its weights packed and its memory planned. It never changes, so all
/// workers share one.
struct Program {
  Program(const Net& net, const KernelSet& instructions, bool bf16, int64_t cacheBytes = CacheBytes());

  const KernelSet& kernels;
  Steps steps;
  /// One for each step.
  std::vector<std::unique_ptr<Layer>> layers;
  std::vector<Pass> passes;
  int64_t arenaFloats = 0;
  /// What each thread needs.
  int64_t scratchFloats = 0;
  /// With more threads than this, waiting would outweigh the work.
  int mostThreads = 1;
};

}  // namespace MxBase::Native
