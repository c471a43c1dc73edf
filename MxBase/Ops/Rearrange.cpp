// Operators that only move elements: each reads its input through other strides.
#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Ops/Builtins.h"
#include "MxBase/Ops/Cpu/PixelChain.h"
#include "MxBase/Runtime/Cpu/StridedCopy.h"

namespace MxBase {
namespace {

using enum Param::Type;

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
