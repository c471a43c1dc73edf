// Flips and quarter turns.
#include "MxBase/Ops/Orient.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/Ops/Builtins.h"
#include "MxBase/Ops/Cpu/PictureKernels.h"
#include "MxBase/Runtime/Cpu/StridedCopy.h"

namespace MxBase {
namespace {

using enum Param::Type;

void Reorient(const OpProblem& problem, const Command& command) {
  const Tensor& input = command.inputs[0];
  Shape strides = input.ByteStrides();
  const int64_t start = OrientationOf(problem).Turn(input.GetShape(), strides);
  CopyStrided(input.Data() + start, strides, command.outputs[0]);
}

// For a problem that swaps nothing.
Sampling MirrorSampling(const OpProblem& problem) {
  const auto axis = [](int length, bool mirror) {
    Sampling::Axis terms(static_cast<size_t>(length));
    for (int i = 0; i < length; ++i) terms[i].push_back({mirror ? length - 1 - i : i});
    return terms;
  };
  const Orientation orientation = OrientationOf(problem);
  const Size size = SizeOfPicture(problem.inputs[0]);
  return {axis(size.height, orientation.mirrorY), axis(size.width, orientation.mirrorX)};
}

Offer PrepareCopy(const OpProblem& problem) {
  const Orientation orientation = OrientationOf(problem);
  if (orientation.swap) return QuarterTurnKernel(problem.inputs[0], /*clockwise=*/orientation.mirrorY);
  return CopyVariant(&MirrorSampling).prepare(problem);
}

Operator OrientingOperator(Schema schema) {
  const auto inferOutputs = [](const OpProblem& problem) {
    TensorDesc output = OnlyPicture(problem);
    if (OrientationOf(problem).swap) std::swap(output.shape[0], output.shape[1]);
    return std::vector{output};
  };
  const auto mapping = [](const OpProblem& problem) {
    const Orientation orientation = OrientationOf(problem);
    const Size size = SizeOfPicture(problem.inputs[0]);
    Mapping mirror;
    if (orientation.mirrorX) mirror = {.xx = -1, .dx = static_cast<double>(size.width)};
    if (orientation.mirrorY) mirror = mirror.Then({.yy = -1, .dy = static_cast<double>(size.height)});
    return orientation.swap ? mirror.Then({.xx = 0, .xy = 1, .yx = 1, .yy = 0}) : mirror;
  };
  return {std::move(schema), inferOutputs, {{"copy", &PrepareCopy}, Reference(&Reorient)}, mapping};
}

}  // namespace

int64_t Orientation::Turn(const Shape& shape, Shape& byteStrides) const {
  int64_t start = 0;
  for (const size_t axis : {0, 1}) {
    if (!(axis == 0 ? mirrorY : mirrorX)) continue;
    start += (shape[axis] - 1) * byteStrides[axis];
    byteStrides[axis] = -byteStrides[axis];
  }
  if (swap) std::swap(byteStrides[0], byteStrides[1]);
  return start;
}

Orientation OrientationOf(const OpProblem& problem) {
  if (problem.Name() == "flip") {
    const std::string& direction = problem.attributes.Text("direction");
    return {direction != "vertical", direction != "horizontal", false};
  }
  const int degrees = problem.attributes.Int("degrees");
  if (degrees % 90 != 0) Fail(ErrorCode::InvalidArgument, "'degrees' must be a multiple of 90, not {}", degrees);
  const int turns = (degrees / 90 + 4) % 4;
  return {turns >= 2, turns == 1 || turns == 2, turns % 2 == 1};
}

void AddOrientingOperators(OperatorRegistry& registry) {
  registry.operators.push_back(OrientingOperator({"flip",
                                                  "Mirrors a picture.",
                                                  {Param("direction", Text, "`horizontal` swaps left and right.")
                                                       .OneOf({"horizontal", "vertical", "both"})
                                                       .Default("horizontal")}}));
  registry.operators.push_back(
      OrientingOperator({"rotate",
                         "Turns a picture by quarter turns. `warp_affine` turns by any angle.",
                         {Param("degrees", Int, "Clockwise, a multiple of 90.").Range(-270, 270).Required()}}));
}

}  // namespace MxBase
