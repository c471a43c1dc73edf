// Operators that change values and types, element by element.
#include "MxBase/Ops/Normalize.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Ops/Builtins.h"
#include "MxBase/Ops/Cpu/PixelChain.h"
#include "MxBase/Runtime/Elements.h"

namespace MxBase {
namespace {

using enum Param::Type;

constexpr std::array kTypes{DataType::UInt8, DataType::Int32, DataType::Int64, DataType::Float16, DataType::Float32};

// Sets each output element to `function(input element, its index within the row)`.
template <typename In, typename Out, typename Function>
void MapElements(const Command& command, const Function& function) {
  const Tensor& input = command.inputs[0];
  if (input.Empty()) return;
  const int64_t rows = input.GetShape().Rank() > 1 ? input.GetShape()[0] : 1;
  const size_t length = input.Desc().ElementCount() / static_cast<size_t>(rows);
  for (int64_t row = 0; row < rows; ++row) {
    const In* in = Row<In>(input, row);
    Out* out = Row<Out>(command.outputs[0], row);
    for (size_t i = 0; i < length; ++i) out[i] = function(in[i], i);
  }
}

std::vector<TensorDesc> InferNormalize(const OpProblem& problem) {
  const TensorDesc& input = OnlyInput(problem);
  ScalesOf(problem);
  return {{input.shape, DataType::Float32}};
}

void Normalize(const OpProblem& problem, const Command& command) {
  const std::vector<ChannelScale> scales = ScalesOf(problem);
  WithElementType(problem.inputs[0].type, [&]<typename In>(In) {
    MapElements<In, float>(command, [&](In value, size_t i) {
      const ChannelScale& scale = scales[i % scales.size()];
      return static_cast<float>(static_cast<double>(value) * scale.gain + scale.bias);
    });
  });
}

std::vector<TensorDesc> InferConvert(const OpProblem& problem) {
  const auto name = [](DataType type) { return ToString(type); };
  return {{OnlyInput(problem).shape, *std::ranges::find(kTypes, problem.attributes.Text("to"), name)}};
}

void Convert(const OpProblem& problem, const Command& command) {
  WithElementType(problem.inputs[0].type, [&]<typename In>(In) {
    WithElementType(problem.outputs[0].type, [&]<typename Out>(Out) {
      MapElements<In, Out>(command, [](In value, size_t) {
        if constexpr (std::is_same_v<In, Out>) {
          return value;
        } else {
          return SaturateTo<Out>(static_cast<double>(value));
        }
      });
    });
  });
}

}  // namespace

std::vector<ChannelScale> ScalesOf(const OpProblem& problem) {
  const Params& attributes = problem.attributes;
  const Shape& shape = problem.inputs[0].shape;
  const bool uniform = attributes.Numbers("mean").size() == 1 && attributes.Numbers("std").size() == 1;
  const int64_t channels = uniform || shape.Rank() == 0 ? 1 : shape[shape.Rank() - 1];
  const std::vector<double> means = PerChannel(problem, "mean", channels);
  const std::vector<double> deviations = PerChannel(problem, "std", channels);
  std::vector<ChannelScale> scales;
  for (size_t c = 0; c < means.size(); ++c) {
    if (deviations[c] == 0) Fail(ErrorCode::InvalidArgument, "'std' cannot be 0");
    scales.push_back({1 / (attributes.Number("divide_by") * deviations[c]), -means[c] / deviations[c]});
  }
  return scales;
}

Operator NormalizeOperator() {
  return {{"normalize",
           "Computes (value / divide_by - mean) / std as float32. The channels are the last axis.",
           {Param("divide_by", Number, "255 brings pixels to the range 0 to 1.").AtLeast(1e-6).Default(1),
            Param("mean", Numbers, "One value, or one for each channel.").Default(0),
            Param("std", Numbers, "One value, or one for each channel.").Default(1)}},
          &InferNormalize,
          {PixelChainVariant(), Reference(&Normalize)}};
}

Operator ConvertOperator() {
  std::vector<std::string> names;
  names.reserve(kTypes.size());
  for (const DataType type : kTypes) names.emplace_back(ToString(type));
  return {{"convert",
           "Changes the element type. Integers round to the nearest and saturate.",
           {Param("to", Text, "The output's type.").OneOf(names).Required()}},
          &InferConvert,
          {PixelChainVariant(), Reference(&Convert)}};
}

}  // namespace MxBase
