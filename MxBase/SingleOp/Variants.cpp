#include "MxBase/SingleOp/Variants.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/SingleOp/Gpu.h"
#include "MxBase/SingleOp/TuningStore.h"

namespace MxBase {
namespace {

std::string WhyOnCpu(const OpProblem& problem, bool named) {
  if (!problem.op->prepareForGpu) return fmt::format("{} has no CUDA kernel", problem.Name());
  if (named) return fmt::format("a variant of {} was named", problem.Name());
  const Offer offer = problem.op->prepareForGpu(problem);
  return offer.kernel ? fmt::format("the tuner found {} faster there", problem.Name()) : offer.refusal;
}

}  // namespace

std::vector<KernelVariant> VariantsFor(const Device& device, const Operator& op) {
  std::vector<KernelVariant> variants;
  if (op.prepareForGpu && TakesGpuKernels(device)) variants.push_back({kCudaVariant, op.prepareForGpu});
  variants.insert(variants.end(), op.variants.begin(), op.variants.end());
  return variants;
}

PreparedKernel PrepareKernel(const Device& device, const OpProblem& problem, const std::string& variant) {
  const DeviceScope scope(device);
  const std::vector<KernelVariant> variants = VariantsFor(device, *problem.op);
  std::vector<std::string> refusals;
  const auto firstThatCan = [&](const std::string& wanted) -> PreparedKernel {
    refusals.clear();
    for (const KernelVariant& candidate : variants) {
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
  if (prepared.kernel) {
    if (FallsBack(device, *prepared.kernel)) prepared.whyOnCpu = WhyOnCpu(problem, !variant.empty());
    return prepared;
  }
  if (refusals.empty() && variant == kCudaVariant && problem.op->prepareForGpu)
    Fail(ErrorCode::Unsupported, "{}: the variant 'cuda' needs a GPU, but the device is {}", problem.Name(),
         device.Name());
  if (refusals.empty()) Fail(ErrorCode::NotFound, "{}: there is no variant '{}'", problem.Name(), variant);
  Fail(ErrorCode::Unsupported, "{}: {}", problem.Name(), Join(refusals, "; "));
}

}  // namespace MxBase
