// Turns chains of problems into the jobs of PixelJobs.h.
#include <fmt/core.h>

#include <algorithm>

#include "MxBase/Ops/Color.h"
#include "MxBase/Ops/CropResize.h"
#include "MxBase/Ops/Gpu/JobKernel.h"
#include "MxBase/Ops/Gpu/Kernels.h"
#include "MxBase/Ops/Gpu/Views.h"

namespace MxBase::Gpu {
namespace {

PixelRecipe RecipeOf(const PixelChain& chain) {
  const auto each = [](const auto& valueOf) {
    return Levels{static_cast<float>(valueOf(0)), static_cast<float>(valueOf(1)), static_cast<float>(valueOf(2))};
  };
  const PixelLayout& layout = LayoutOf(chain.target);
  const auto channels = static_cast<int>(layout.componentCount);
  const std::vector<double>& border = chain.placement.border.value;
  return {.color = ColorRuleOf<float>(chain.source, chain.target),
          .interpolation = chain.placement.interpolation,
          .width = chain.outputSize.width,
          .height = chain.outputSize.height,
          .channels = channels,
          .pixelStride = (chain.toFloat ? 4 : 1) * (chain.channelsFirst ? 1 : channels),
          .blueFirst = chain.target == PixelFormat::Bgr,
          .toFloat = chain.toFloat,
          .border = each([&](size_t c) { return border.empty() ? 0 : border[layout.components[c].offset]; }),
          .gains = each([&](size_t c) { return chain.scales[c].gain; }),
          .biases = each([&](size_t c) { return chain.scales[c].bias; })};
}

// The picture in the last three axes.
Canvas CanvasOf(const Tensor& output, bool channelsFirst) {
  const int64_t* strides = output.ByteStrides().end() - 3;
  return {output.Data<uint8_t>(), strides[channelsFirst ? 1 : 0], strides[channelsFirst ? 0 : 2]};
}

// Empty if each node after the first takes the result of the one before as its picture, and nothing else from them.
std::string WhyNoChain(std::span<const FusionNode> nodes) {
  for (size_t i = 1; i < nodes.size(); ++i) {
    const std::vector<int>& writers = nodes[i].writers;
    const bool hasBoxes = CutsCrops(*nodes[i].problem) && writers.back() == FusionNode::kOutside;
    if (writers[0] != static_cast<int>(i) - 1 || writers.size() != (hasBoxes ? 2U : 1U))
      return fmt::format("{} reads more than the result of the operator before it", nodes[i].problem->Name());
  }
  return {};
}

// These two take an operator into the chain of a crop and return nothing, or return why they cannot.
std::string AddBeforeCrops(const OpProblem& problem, PixelChain& chain) {
  if (problem.Name() != "convert_color") return "only convert_color can come before crops in their kernel";
  const PixelFormat between = ColorTargetOf(problem);
  if (between != chain.source.format || LayoutOf(between).yuv ||
      LayoutOf(between).componentCount != LayoutOf(chain.target).componentCount)
    return "a pass converts color once";
  chain.source = ColorSourceOf(problem);
  return {};
}

std::string AddAfterCrops(const OpProblem& problem, PixelChain& chain) {
  const std::string& name = problem.Name();
  if (name == "normalize") {
    if (chain.channelsFirst && ScalesOf(problem).size() > 1) return "the channels are not the last axis of the crops";
    chain.Normalize(problem);
  } else if (name == "convert" && problem.outputs[0].type == DataType::Float32) {
    chain.toFloat = true;
  } else if (name == "transpose" && !chain.channelsFirst &&
             problem.attributes.Numbers("order") == Value::Numbers{0, 3, 1, 2}) {
    chain.channelsFirst = true;
  } else if (name != "convert" || problem.outputs[0].type != problem.inputs[0].type) {
    return "after crops, their kernel can only normalize, convert to float32 and transpose from NHWC to NCHW";
  }
  return {};
}

}  // namespace

bool CutsCrops(const OpProblem& problem) {
  return problem.Name() == "crop_resize" || problem.Name() == "crop_warp";
}

GpuFusion FuseFrames(std::span<const FusionNode> nodes) {
  PixelChainBuilder builder(PixelChainBuilder::Samples::InAnyWay);
  std::string refusal = builder.Start(*nodes[0].problem);
  for (size_t i = 0; i < nodes.size() && refusal.empty(); ++i) refusal = builder.Add(*nodes[i].problem);
  if (refusal.empty()) refusal = WhyNoChain(nodes);
  if (!refusal.empty()) return {{nullptr, std::move(refusal)}};

  const PixelChain& chain = builder.Chain();
  const auto bind = [chain, recipe = RecipeOf(chain), planeCount = nodes[0].writers.size()](const Command& command) {
    FramesJob job{recipe, RegionOf(chain.placement.from), RegionOf(chain.placement.to)};
    for (const Tensor& output : command.outputs) {
      const auto planes = std::span(command.inputs).subspan(job.count * planeCount, planeCount);
      job.frames[job.count++] = {PlanesOf(chain.source.format, planes), CanvasOf(output, chain.channelsFirst)};
    }
    return job;
  };
  return {.offer = OfferJob(bind), .mostAtOnce = FramesJob::kMostFrames};
}

Offer FuseCrops(std::span<const FusionNode> nodes) {
  const auto cutter = std::ranges::find_if(nodes, [](const FusionNode& node) { return CutsCrops(*node.problem); });
  const OpProblem& crops = *cutter->problem;
  if (crops.outputs[0].shape[0] > kMostBlocksDown)
    return {nullptr, fmt::format("a kernel cuts at most {} crops", kMostBlocksDown)};
  PixelChain chain = CropChainOf(crops);
  std::string refusal = cutter - nodes.begin() > 1 ? "only one operator can come before crops in their kernel" : "";
  if (cutter - nodes.begin() == 1) refusal = AddBeforeCrops(*nodes[0].problem, chain);
  for (auto node = cutter + 1; node != nodes.end() && refusal.empty(); ++node)
    refusal = AddAfterCrops(*node->problem, chain);
  if (refusal.empty()) refusal = WhyNoChain(nodes);
  if (!refusal.empty()) return {nullptr, std::move(refusal)};

  CropsJob unbound{.recipe = RecipeOf(chain),
                   .sourceWidth = chain.source.size.width,
                   .sourceHeight = chain.source.size.height,
                   .fit = CropsJob::Fit::Warp,
                   .count = static_cast<int>(crops.outputs[0].shape[0])};
  if (crops.Name() == "crop_resize") {
    unbound.recipe.interpolation = InterpolationOf(crops.attributes);
    unbound.fit = crops.attributes.Text("fit") == "letterbox" ? CropsJob::Fit::Letterbox : CropsJob::Fit::Stretch;
    unbound.letterbox = Letterbox(crops.attributes).rule;
  }
  return OfferJob([unbound, chain](const Command& command) {
    CropsJob job = unbound;
    job.planes = PlanesOf(chain.source.format, command.inputs);
    job.boxes = command.inputs.back().Data<uint8_t>();
    job.boxStride = command.inputs.back().ByteStrides()[0];
    job.firstCrop = CanvasOf(command.outputs[0], chain.channelsFirst);
    job.cropStride = command.outputs[0].ByteStrides()[0];
    return job;
  });
}

}  // namespace MxBase::Gpu
