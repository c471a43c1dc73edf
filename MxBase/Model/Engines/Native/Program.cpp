#include "MxBase/Model/Engines/Native/Program.h"

#include <unistd.h>

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Limits.h"

namespace MxBase::Native {

int64_t CacheBytes() {
  return std::clamp<int64_t>(sysconf(_SC_LEVEL2_CACHE_SIZE), 512 << 10, 2 << 20);
}

Program::Program(const Net& net, const KernelSet& instructions, bool bf16, int64_t cacheBytes)
    : kernels(instructions), steps(Lower(net)) {
  ElideCopies(steps);
  int64_t work = 0;
  for (const Step& step : steps.list) {
    const Layout& output = step.output;
    const Problem problem{{step.inputs.begin(), step.inputs.end()}, output, &kernels, bf16, step.scores.has_value()};
    const auto prepare = [&](const auto& operation) -> std::unique_ptr<Layer> {
      if constexpr (requires { Prepare(operation, problem); }) return Prepare(operation, problem);
      return nullptr;  // The others became views.
    };
    layers.push_back(std::visit(prepare, step.operation));
    work += layers.back()->About().multiplyAddsDone * (layers.back()->About().onPictures ? step.output.shape[0] : 1);
  }
  passes = PlanPasses(steps, layers, cacheBytes);
  arenaFloats = PlanArena(steps, passes);
  for (const Pass& pass : passes) {
    for (const auto& layer : std::span(layers).subspan(pass.first, pass.count))
      scratchFloats = std::max(scratchFloats, pass.windowFloats + layer->About().scratchFloats);
  }
  if (scratchFloats > Limits::kNativeTensorElements)
    Fail(ErrorCode::Model, "one of its windows spans over {} values", Limits::kNativeTensorElements);
  if (arenaFloats > Limits::kModelTensorElements) {
    Fail(ErrorCode::Model, "it needs {} values at once, and the limit is {}", arenaFloats,
         Limits::kModelTensorElements);
  }
  // Some microseconds of each pass.
  constexpr int64_t kLeastWorkEach = 400'000;
  mostThreads = static_cast<int>(std::clamp<int64_t>(work / std::ssize(passes) / kLeastWorkEach, 1, Limits::kThreads));
}

}  // namespace MxBase::Native
