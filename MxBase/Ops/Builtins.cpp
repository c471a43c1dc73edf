#include "MxBase/Ops/Builtins.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/Ops/Cpu/ByteTable.h"
#include "MxBase/Ops/Cpu/PixelChain.h"
#include "MxBase/Ops/Gpu/Kernels.h"
#include "MxBase/Ops/ModuleKernel.h"
#include "MxBase/Runtime/PixelLayout.h"

namespace MxBase {

const OperatorRegistry& Operators() {
  static const OperatorRegistry registry = [] {
    OperatorRegistry all{{NormalizeOperator(), ConvertOperator()},
                         {{"table", &FuseByteTable}, {"simd", &FusePixelChain}}};
    AddColorOperators(all);
    AddPlacingOperators(all);
    AddOrientingOperators(all);
    AddWarpOperators(all);
    AddFilterOperators(all);
    AddComposingOperators(all);
    AddElementwiseOperators(all);
    AddReductionOperators(all);
    AddLayoutOperators(all);
    all.operators.push_back(KernelOperator());
    Gpu::AddKernels(all);
    return all;
  }();
  return registry;
}

KernelVariant Reference(void (*run)(const OpProblem&, const Command&)) {
  return {"reference", [run](const OpProblem& problem) {
            return Offer{MakeKernel([run, problem](const Command& command) { run(problem, command); })};
          }};
}

const TensorDesc& OnlyInput(const OpProblem& problem) {
  if (problem.inputs.size() != 1) Fail(ErrorCode::InvalidArgument, "it takes 1 input, not {}", problem.inputs.size());
  return problem.inputs[0];
}

const TensorDesc& OnlyPicture(const OpProblem& problem) {
  const TensorDesc& input = OnlyInput(problem);
  if (input.shape.Rank() != 3 || input.ElementCount() == 0) {
    Fail(ErrorCode::InvalidArgument, "the input must be [rows,columns,channels] and not empty, not {}",
         ToString(input));
  }
  CheckPictureSize(input.shape[1], input.shape[0]);
  return input;
}

void CheckArithmeticType(const TensorDesc& input) {
  if (input.type != DataType::Int32 && input.type != DataType::Int64) return;
  Fail(ErrorCode::InvalidArgument, "the input must be uint8, float16 or float32, not {}", ToString(input));
}

Size SizeOfPicture(const TensorDesc& desc) {
  return {static_cast<int>(desc.shape[1]), static_cast<int>(desc.shape[0])};
}

TensorDesc WithSize(TensorDesc picture, int64_t width, int64_t height) {
  CheckPictureSize(width, height);
  picture.shape[0] = height;
  picture.shape[1] = width;
  return picture;
}

std::vector<double> PerChannel(const OpProblem& problem, std::string_view name, int64_t channels) {
  std::vector<double> values = problem.attributes.Numbers(name);
  if (values.size() == 1) values.resize(static_cast<size_t>(channels), values[0]);
  if (std::ssize(values) != channels) {
    Fail(ErrorCode::InvalidArgument, "'{}' has {} values, but the input has {} channel(s)", name, values.size(),
         channels);
  }
  return values;
}

Param AxisParam(int fallback) {
  constexpr int kRank = Shape::kMaxRank;
  return Param("axis", Param::Type::Int, "0 is the first axis, and -1 the last.")
      .Range(-kRank, kRank - 1)
      .Default(fallback);
}

size_t AxisOf(const OpProblem& problem, const TensorDesc& tensor) {
  const int axis = problem.attributes.Has("axis") ? problem.attributes.Int("axis") : -1;
  const auto rank = static_cast<int>(tensor.shape.Rank());
  if (axis < -rank || axis >= rank) Fail(ErrorCode::InvalidArgument, "{} has no axis {}", ToString(tensor), axis);
  return axis < 0 ? axis + rank : axis;
}

}  // namespace MxBase
