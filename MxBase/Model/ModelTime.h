#pragma once

#include <cstdint>
#include <memory>

namespace MxBase {

class Kernel;

/// Time inside the inference engine.
struct ModelTime {
  int64_t runs = 0;
  /// A run on several threads counts once for each.
  double coreSeconds = 0;
};

/// `compiled`, with each of its runs counted for the thread that makes it.
std::shared_ptr<const Kernel> Timed(std::shared_ptr<const Kernel> compiled, int threads);

/// What this thread has run since it last asked.
ModelTime TakeModelTime();

}  // namespace MxBase
