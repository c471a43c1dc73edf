#include "MxBase/Ops/PixelChainBuilder.h"

#include <fmt/core.h>

#include "MxBase/Ops/Builtins.h"
#include "MxBase/Ops/Color.h"

namespace MxBase {
namespace {

bool HoldsPixels(const TensorDesc& tensor) {
  const Shape& shape = tensor.shape;
  return tensor.type == DataType::UInt8 && shape.Rank() == 3 && (shape[2] == 1 || shape[2] == 3) &&
         IsPictureSize(shape[1], shape[0]);
}

}  // namespace

void PixelChain::Normalize(const OpProblem& problem) {
  const std::vector<ChannelScale> added = ScalesOf(problem);
  for (size_t c = 0; c < scales.size(); ++c) {
    const ChannelScale& next = added[c % added.size()];
    scales[c] = {scales[c].gain * next.gain, scales[c].bias * next.gain + next.bias};
  }
  toFloat = true;
}

std::string PixelChainBuilder::Start(const OpProblem& first) {
  const TensorDesc& input = first.inputs[0];
  if (first.Name() == "convert_color" && input.type == DataType::UInt8) {
    chain_.source = ColorSourceOf(first);
  } else if (HoldsPixels(input)) {
    chain_.source = {SizeOfPicture(input), input.shape[2] == 1 ? PixelFormat::Gray : PixelFormat::Rgb};
  } else {
    return fmt::format("a pass starts from a uint8 picture of 1 or 3 channels, not from {}", ToString(input));
  }
  chain_.target = chain_.source.format;
  chain_.outputSize = chain_.source.size;
  chain_.placement.from = chain_.placement.to = {0, 0, chain_.source.size.width, chain_.source.size.height};
  return {};
}

std::string PixelChainBuilder::Add(const OpProblem& problem) {
  const std::string& name = problem.Name();
  if (name == "convert_color") return AddColor(problem);
  if (name == "crop" || name == "resize" || name == "letterbox" || name == "pad") return AddPlacement(problem);
  if (name == "normalize") return AddNormalize(problem);
  if (name == "convert") return AddConvert(problem);
  if (name == "transpose") return AddTranspose(problem);
  return fmt::format("{} is not among the operators that one pass can do", name);
}

std::string PixelChainBuilder::AddColor(const OpProblem& problem) {
  if (convertedColor_ || resized_ || padded_ || chain_.channelsFirst) {
    return "a pass converts color once, at its start";
  }
  if (chain_.toFloat) return "a pass converts the color of uint8 pixels only";
  if (LayoutOf(ColorTargetOf(problem)).yuv) return "a pass does not write YUV";
  const ImageDesc source = ColorSourceOf(problem);
  if (source.format != chain_.source.format && problem.inputs[0].shape[2] != 3) return "its input is not RGB or BGR";
  chain_.source = {chain_.source.size, source.format, source.matrix, source.range};
  chain_.target = ColorTargetOf(problem);
  convertedColor_ = true;
  return {};
}

std::string PixelChainBuilder::AddPlacement(const OpProblem& problem) {
  const bool pads = problem.Name() == "pad";
  if (chain_.toFloat || chain_.channelsFirst || padded_ || (resized_ && !pads)) {
    return fmt::format("{} comes too late: a pass crops, resizes, pads, normalizes and transposes, in that order",
                       problem.Name());
  }
  const Placement next = PlacementOf(problem);
  if (samples_ == Samples::BilinearOrNearest && !next.HasTaps()) {
    return fmt::format("a pass samples bilinear or nearest, not {}", problem.attributes.Text("interpolation"));
  }
  if (next.border.mode != Border::Mode::Constant) {
    return fmt::format("a pass has a constant border, not {}", problem.attributes.Text("border"));
  }
  Placement& placement = chain_.placement;
  if (!pads) {
    placement.from = {placement.from.x + next.from.x, placement.from.y + next.from.y, next.from.width,
                      next.from.height};
    placement.interpolation = next.interpolation;
  }
  placement.to = next.to;
  chain_.outputSize = SizeOfPicture(problem.outputs[0]);
  resized_ |= next.Scales();
  padded_ = next.to != Rect{0, 0, chain_.outputSize.width, chain_.outputSize.height};
  // An unused border is dropped, because a later change of color may add channels that it has no values for.
  if (padded_) placement.border = next.border;
  return {};
}

std::string PixelChainBuilder::AddNormalize(const OpProblem& problem) {
  if (chain_.channelsFirst) return "normalize comes after transpose";
  chain_.Normalize(problem);
  return {};
}

std::string PixelChainBuilder::AddConvert(const OpProblem& problem) {
  const DataType type = problem.outputs[0].type;
  if (type != DataType::Float32 && type != problem.inputs[0].type) {
    return fmt::format("a pass does not convert to {}", ToString(type));
  }
  chain_.toFloat = type == DataType::Float32;
  return {};
}

std::string PixelChainBuilder::AddTranspose(const OpProblem& problem) {
  if (chain_.channelsFirst || problem.attributes.Numbers("order") != Value::Numbers{2, 0, 1}) {
    return "a pass transposes only from HWC to CHW, once";
  }
  chain_.channelsFirst = true;
  return {};
}

}  // namespace MxBase
