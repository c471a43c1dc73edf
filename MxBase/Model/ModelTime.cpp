#include "MxBase/Model/ModelTime.h"

#include <utility>

#include "MxBase/Core/Seconds.h"
#include "MxBase/Runtime/Command.h"

namespace MxBase {
namespace {

thread_local ModelTime untaken;

}  // namespace

std::shared_ptr<const Kernel> Timed(std::shared_ptr<const Kernel> compiled, int threads) {
  return MakeKernel([compiled = std::move(compiled), threads](const Command& command) {
    const auto start = std::chrono::steady_clock::now();
    compiled->Run(command);
    untaken.coreSeconds += threads * ToSeconds(std::chrono::steady_clock::now() - start);
    ++untaken.runs;
  });
}

ModelTime TakeModelTime() {
  return std::exchange(untaken, {});
}

}  // namespace MxBase
