// Turns problems into the jobs of PictureJobs.h.
#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "MxBase/Ops/Color.h"
#include "MxBase/Ops/Gpu/JobKernel.h"
#include "MxBase/Ops/Gpu/Kernels.h"
#include "MxBase/Ops/Gpu/Views.h"
#include "MxBase/Ops/Resample.h"
#include "MxBase/Ops/Warp.h"

namespace MxBase::Gpu {
namespace {

Picture PictureOf(const Tensor& tensor) {
  const Shape& shape = tensor.GetShape();
  return {tensor.Data<uint8_t>(),     tensor.ByteStrides()[0],    static_cast<int>(shape[1]),
          static_cast<int>(shape[0]), static_cast<int>(shape[2]), ScalarOf(tensor.Type())};
}

// For a job that is complete but for its border, its input and its output.
template <typename Kind>
Offer OfferWithBorder(Kind unbound, const Border& border) {
  unbound.border.mode = border.mode;
  for (size_t c = 0; c < border.value.size(); ++c) {
    if (c < Surround::kMostValues) {
      unbound.border.values[c] = border.value[c];
    } else if (border.value[c] != border.value[c - 1]) {
      return {nullptr, fmt::format("a border has at most {} values", Surround::kMostValues)};
    }
  }
  return OfferJob([unbound](const Command& command) {
    Kind job = unbound;
    job.input = PictureOf(command.inputs[0]);
    job.output = PictureOf(command.outputs[0]);
    return job;
  });
}

}  // namespace

Offer PreparePlacement(const OpProblem& problem) {
  const Placement placement = PlacementOf(problem);
  if (placement.Scales() && problem.inputs[0].type == DataType::Int32)
    return {nullptr, "a kernel computes in float32, which cannot hold int32"};
  return OfferWithBorder(
      PlaceJob{
          .from = RegionOf(placement.from), .to = RegionOf(placement.to), .interpolation = placement.interpolation},
      placement.border);
}

Offer PrepareWarp(const OpProblem& problem) {
  const Warp warp = WarpOf(problem);
  WarpJob job{.perspective = warp.perspective, .nearest = warp.nearest};
  std::ranges::copy(warp.toInput, job.toInput);
  return OfferWithBorder(job, warp.border);
}

Offer PrepareColor(const OpProblem& problem) {
  const ImageDesc source = ColorSourceOf(problem);
  const PixelFormat target = ColorTargetOf(problem);
  const ColorJob unbound{.outputCount = static_cast<int>(LayoutOf(target).componentCount),
                         .width = source.size.width,
                         .height = source.size.height,
                         .type = ScalarOf(problem.inputs[0].type),
                         .rule = ColorRuleOf<float>(source, target)};
  return OfferJob([unbound, format = source.format, target](const Command& command) {
    ColorJob job = unbound;
    std::ranges::copy(PlanesOf(format, command.inputs).components, job.inputs);
    std::ranges::copy(PlanesOf(target, command.outputs).components, job.outputs);
    return job;
  });
}

}  // namespace MxBase::Gpu
