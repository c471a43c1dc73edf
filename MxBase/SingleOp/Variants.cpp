#include "MxBase/SingleOp/Variants.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"

namespace MxBase {

PreparedKernel PrepareKernel(const Device& /*device*/, const OpProblem& problem, const std::string& variant) {
  std::vector<std::string> refusals;
  for (const KernelVariant& candidate : problem.op->variants) {
    if (!variant.empty() && candidate.name != variant) continue;
    Offer offer = candidate.prepare(problem);
    if (offer.kernel) return {std::move(offer.kernel), candidate.name};
    refusals.push_back(fmt::format("variant '{}' refuses: {}", candidate.name, offer.refusal));
  }
  if (refusals.empty()) Fail(ErrorCode::NotFound, "{}: there is no variant '{}'", problem.Name(), variant);
  Fail(ErrorCode::Unsupported, "{}: {}", problem.Name(), Join(refusals, "; "));
}

}  // namespace MxBase
