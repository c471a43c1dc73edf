#pragma once

#include "MxBase/Model/Engines/Native/Steps.h"

namespace MxBase::Native {

/// Neighboring steps that take turns on bands of rows, so that what passes between them stays in a core's cache.
struct Pass {
  /// Holds a few rows of a buffer that nothing outside the pass uses, in a thread's scratch memory.
  struct Window {
    size_t buffer = 0;
    int64_t pitch = 0;
    int64_t offset = 0;
    /// For each band: the rows that it needs if a thread starts there, and the first that it needs if not.
    std::vector<RowRange> rows;
    std::vector<int64_t> keptFrom;
  };

  size_t first = 0;
  size_t count = 1;
  /// For each band and each step, the rows that the band needs. Empty if there is only one step.
  std::vector<std::vector<RowRange>> bands;
  std::vector<Window> windows;
  int64_t windowFloats = 0;
};

/// Every step is in one. The buffers that become windows get the home Band.
std::vector<Pass> PlanPasses(Steps& steps, std::span<const std::unique_ptr<Layer>> layers, int64_t cacheBytes);

/// Gives each buffer of the arena its place, which it shares with those that live at other times. Returns the floats.
int64_t PlanArena(Steps& steps, std::span<const Pass> passes);

}  // namespace MxBase::Native
