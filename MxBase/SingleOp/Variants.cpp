#include "MxBase/SingleOp/Variants.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/SingleOp/TuningStore.h"

namespace MxBase {

PreparedKernel PrepareKernel(const Device& device, const OpProblem& problem, const std::string& variant) {
  const DeviceScope scope(device);
  std::vector<std::string> refusals;
  const auto firstThatCan = [&](const std::string& wanted) -> PreparedKernel {
    refusals.clear();
    for (const KernelVariant& candidate : problem.op->variants) {
      if (!wanted.empty() && candidate.name != wanted) continue;
      Offer offer = candidate.prepare(problem);
      if (offer.kernel) return {std::move(offer.kernel), candidate.name};
      refusals.push_back(fmt::format("variant '{}' refuses: {}", candidate.name, offer.refusal));
    }
    return {};
  };
  const std::string wanted = variant.empty() ? TunedVariant(device, problem) : variant;
  PreparedKernel prepared = firstThatCan(wanted);
  if (!prepared.kernel && wanted != variant) prepared = firstThatCan(variant);
  if (prepared.kernel) return prepared;
  if (refusals.empty()) Fail(ErrorCode::NotFound, "{}: there is no variant '{}'", problem.Name(), variant);
  Fail(ErrorCode::Unsupported, "{}: {}", problem.Name(), Join(refusals, "; "));
}

}  // namespace MxBase
