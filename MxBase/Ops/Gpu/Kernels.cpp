#include "MxBase/Ops/Gpu/Kernels.h"

#include <algorithm>
#include <map>

#include "MxBase/Ops/Elementwise.h"

namespace MxBase::Gpu {
namespace {

using Prepare = Offer (*)(const OpProblem&);

// The pass for uint8 pixels is the faster, where it applies.
template <Prepare General>
Offer AsPassOr(const OpProblem& problem) {
  const FusionNode alone = FusionNode::Alone(problem);
  Offer offer = FuseFrames({&alone, 1}).offer;
  return offer.kernel ? std::move(offer) : General(problem);
}

Offer PrepareCrops(const OpProblem& problem) {
  const FusionNode alone = FusionNode::Alone(problem);
  return FuseCrops({&alone, 1});
}

GpuFusion Fuse(std::span<const FusionNode> nodes) {
  if (std::ranges::all_of(nodes, [](const FusionNode& node) { return IsElementOperator(node.problem->Name()); }))
    return {.offer = FuseElements(nodes), .elementWise = true};
  if (std::ranges::any_of(nodes, [](const FusionNode& node) { return CutsCrops(*node.problem); }))
    return {FuseCrops(nodes)};
  return FuseFrames(nodes);
}

}  // namespace

void AddKernels(OperatorRegistry& registry) {
  const std::map<std::string_view, Prepare> kernels{{"convert_color", &AsPassOr<&PrepareColor>},
                                                    {"crop", &AsPassOr<&PreparePlacement>},
                                                    {"resize", &AsPassOr<&PreparePlacement>},
                                                    {"pad", &AsPassOr<&PreparePlacement>},
                                                    {"letterbox", &AsPassOr<&PreparePlacement>},
                                                    {"transpose", &AsPassOr<&PrepareTranspose>},
                                                    {"flip", &PrepareOrientation},
                                                    {"rotate", &PrepareOrientation},
                                                    {"warp_affine", &PrepareWarp},
                                                    {"warp_perspective", &PrepareWarp},
                                                    {"crop_resize", &PrepareCrops},
                                                    {"crop_warp", &PrepareCrops}};
  for (Operator& op : registry.operators) {
    if (IsElementOperator(op.schema.name)) op.prepareForGpu = &PrepareElements;
    if (const auto found = kernels.find(op.schema.name); found != kernels.end()) op.prepareForGpu = found->second;
  }
  registry.fuseForGpu = &Fuse;
}

}  // namespace MxBase::Gpu
