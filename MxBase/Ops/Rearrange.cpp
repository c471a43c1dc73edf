// Operators that only move elements: each reads its input through other strides.
#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Ops/Builtins.h"
#include "MxBase/Ops/Cpu/PixelChain.h"
#include "MxBase/Runtime/Cpu/StridedCopy.h"

namespace MxBase {
namespace {

using enum Param::Type;

// Mirrors the input, then swaps its rows and columns.
struct Orientation {
  bool mirrorX;
  bool mirrorY;
  bool swap;
};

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

void Reorient(const OpProblem& problem, const Command& command) {
  const Orientation orientation = OrientationOf(problem);
  const Tensor& input = command.inputs[0];
  const std::byte* start = input.Data();
  Shape strides = input.ByteStrides();
  for (const size_t axis : {0, 1}) {
    if (!(axis == 0 ? orientation.mirrorY : orientation.mirrorX)) continue;
    start += (input.GetShape()[axis] - 1) * strides[axis];
    strides[axis] = -strides[axis];
  }
  if (orientation.swap) std::swap(strides[0], strides[1]);
  CopyStrided(start, strides, command.outputs[0]);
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
  return {std::move(schema), inferOutputs, {Reference(&Reorient)}, mapping};
}

Shape Permute(const Shape& shape, const OpProblem& problem) {
  Shape permuted;
  for (const double axis : problem.attributes.Numbers("order")) permuted.Append(shape[static_cast<size_t>(axis)]);
  return permuted;
}

std::vector<TensorDesc> InferTranspose(const OpProblem& problem) {
  const TensorDesc& input = OnlyInput(problem);
  Value::Numbers axes;
  for (size_t axis = 0; axis < input.shape.Rank(); ++axis) axes.push_back(static_cast<double>(axis));
  const Value::Numbers& order = problem.attributes.Numbers("order");
  if (!std::ranges::is_permutation(order, axes)) {
    Fail(ErrorCode::InvalidArgument, "'order' must name each axis of {} once, not {}", ToString(input),
         Value(order).ToString());
  }
  return {{Permute(input.shape, problem), input.type}};
}

Mapping TransposeMapping(const OpProblem& problem) {
  const Value::Numbers& order = problem.attributes.Numbers("order");
  const bool swapsRowsAndColumns = std::ranges::find(order, 1) < std::ranges::find(order, 0);
  return swapsRowsAndColumns ? Mapping{.xx = 0, .xy = 1, .yx = 1, .yy = 0} : Mapping();
}

void Transpose(const OpProblem& problem, const Command& command) {
  CopyStrided(command.inputs[0].Data(), Permute(command.inputs[0].ByteStrides(), problem), command.outputs[0]);
}

}  // namespace

Operator FlipOperator() {
  return OrientingOperator({"flip",
                            "Mirrors a picture.",
                            {Param("direction", Text, "`horizontal` swaps left and right.")
                                 .OneOf({"horizontal", "vertical", "both"})
                                 .Default("horizontal")}});
}

Operator RotateOperator() {
  return OrientingOperator({"rotate",
                            "Turns a picture by quarter turns.",
                            {Param("degrees", Int, "Clockwise, a multiple of 90.").Range(-270, 270).Required()}});
}

Operator TransposeOperator() {
  return {{"transpose",
           "Reorders a tensor's axes.",
           {Param("order", Ints, "The input axis that each output axis is. The default takes HWC to CHW.")
                .Range(0, Shape::kMaxRank - 1)
                .Default({2, 0, 1})}},
          &InferTranspose,
          {PixelChainVariant(), Reference(&Transpose)},
          &TransposeMapping};
}

}  // namespace MxBase
