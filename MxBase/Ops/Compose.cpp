// Operators that make one picture of two.
#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Ops/Builtins.h"
#include "MxBase/Ops/Cpu/PictureKernels.h"

namespace MxBase {
namespace {

std::vector<TensorDesc> InferPaste(const OpProblem& problem) {
  CheckPictures(problem, 2);
  const TensorDesc& picture = problem.inputs[0];
  const TensorDesc& patch = problem.inputs[1];
  if (patch.type != picture.type || patch.shape[2] != picture.shape[2]) {
    Fail(ErrorCode::InvalidArgument, "the patch must have the type and channels of the picture, {}, but is {}",
         ToString(picture), ToString(patch));
  }
  return {picture};
}

void Paste(const OpProblem& problem, const Command& command) {
  const Size size = SizeOfPicture(problem.inputs[0]);
  const Size patchSize = SizeOfPicture(problem.inputs[1]);
  const int left = problem.attributes.Int("x");
  const int top = problem.attributes.Int("y");
  const size_t pixel = PixelBytes(problem.inputs[0]);
  const int begin = std::max(left, 0);
  const int end = std::min(left + patchSize.width, size.width);
  const RowView picture(command.inputs[0]);
  const RowView patch(command.inputs[1]);
  const RowView out(command.outputs[0]);
  for (int y = 0; y < size.height; ++y) {
    if (out[y] != picture[y]) std::memcpy(out[y], picture[y], size.width * pixel);
    if (y < top || y >= top + patchSize.height || begin >= end) continue;
    std::memcpy(out[y] + begin * pixel, patch[y - top] + (begin - left) * pixel, (end - begin) * pixel);
  }
}

std::vector<TensorDesc> InferBlend(const OpProblem& problem) {
  CheckPictures(problem, 3);
  const TensorDesc& front = problem.inputs[0];
  CheckArithmeticType(front);
  if (problem.inputs[1] != front) {
    Fail(ErrorCode::InvalidArgument, "the background must be {} like the foreground, not {}", ToString(front),
         ToString(problem.inputs[1]));
  }
  const bool masks = problem.Name() == "mask_blend";
  const TensorDesc share{{front.shape[0], front.shape[1], 1}, masks ? DataType::UInt8 : front.type};
  if (problem.inputs[2] != share) {
    Fail(ErrorCode::InvalidArgument, "the {} must be {}, not {}", masks ? "mask" : "alpha", ToString(share),
         ToString(problem.inputs[2]));
  }
  return {front};
}

void Blend(const OpProblem& problem, const Command& command) {
  const PictureView front(command.inputs[0]);
  const PictureView back(command.inputs[1]);
  const PictureView share(command.inputs[2]);
  const bool masks = problem.Name() == "mask_blend";
  const double opaque = problem.inputs[2].type == DataType::UInt8 ? 255 : 1;
  PictureView(command.outputs[0]).Fill([&](int x, int y, int c) {
    const double alpha = share.Get(x, y, 0) / opaque;
    if (masks) return (alpha != 0 ? front : back).Get(x, y, c);
    return front.Get(x, y, c) * alpha + back.Get(x, y, c) * (1 - alpha);
  });
}

Param Corner(const char* name, const char* help) {
  return Param(name, Param::Type::Int, help).Range(-Limits::kPictureSide, Limits::kPictureSide).Default(0);
}

}  // namespace

void AddComposingOperators(OperatorRegistry& registry) {
  registry.operators.push_back(
      {{"paste",
        "Lays its second input, the patch, over its first. What reaches outside is cut off. The output may be the "
        "first input itself.",
        {Corner("x", "The patch's left edge."), Corner("y", "The patch's top edge.")}},
       &InferPaste,
       {Reference(&Paste)}});
  registry.operators.push_back(
      {{"alpha_blend",
        "Mixes a foreground and a background by a third input, the foreground's share: [rows,columns,1] of the same "
        "type, up to 255 for uint8 and up to 1 for floats."},
       &InferBlend,
       {BlendVariant(), Reference(&Blend)}});
  registry.operators.push_back(
      {{"mask_blend",
        "Takes the foreground, its first input, where a third input of uint8[rows,columns,1] is not 0, and elsewhere "
        "the background."},
       &InferBlend,
       {BlendVariant(), Reference(&Blend)}});
}

}  // namespace MxBase
