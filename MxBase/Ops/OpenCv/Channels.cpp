#include "MxBase/Ops/OpenCv/Channels.h"

#include <algorithm>
#include <opencv2/core.hpp>

#include "MxBase/Ops/OpenCv/Mat.h"
#include "MxBase/Runtime/PixelLayout.h"

namespace MxBase {
namespace {

Offer Prepare(const OpProblem& problem) {
  const bool joins = problem.Name() == "merge";
  const Shape& whole = (joins ? problem.outputs : problem.inputs)[0].shape;
  const std::vector<TensorDesc>& parts = joins ? problem.inputs : problem.outputs;
  const auto isPlane = [&](const TensorDesc& part) {
    return part.shape == Shape{whole[0], whole[1]} || part.shape == Shape{whole[0], whole[1], 1};
  };
  if (whole.Rank() != 3 || !IsPictureSize(whole[1], whole[0]) || parts.size() > 4 || std::ssize(parts) != whole[2] ||
      !std::ranges::all_of(parts, isPlane)) {
    return {nullptr, "it does the single channels of a picture"};
  }
  KeepOpenCvSingleThreaded();
  return {MakeKernel([joins](const Command& command) {
    std::vector<cv::Mat> planes;
    for (const Tensor& part : joins ? command.inputs : command.outputs) planes.push_back(MatOf(part));
    cv::Mat picture = MatOf((joins ? command.outputs : command.inputs)[0]);
    joins ? cv::merge(planes.data(), planes.size(), picture) : cv::split(picture, planes.data());
  })};
}

}  // namespace

KernelVariant OpenCvChannelsVariant() {
  return {"opencv", &Prepare};
}

}  // namespace MxBase
