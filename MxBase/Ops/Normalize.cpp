// Operators that change values and types, element by element.
#include "MxBase/Ops/Normalize.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Ops/Builtins.h"
#include "MxBase/Ops/Cpu/PixelChain.h"
#include "MxBase/Ops/Elementwise.h"

namespace MxBase {
namespace {

using enum Param::Type;

constexpr std::array kTypes{DataType::UInt8, DataType::Int32, DataType::Int64, DataType::Float16, DataType::Float32};

std::vector<TensorDesc> InferNormalize(const OpProblem& problem) {
  const TensorDesc& input = OnlyInput(problem);
  ScalesOf(problem);
  return {{input.shape, DataType::Float32}};
}

std::vector<TensorDesc> InferConvert(const OpProblem& problem) {
  const auto name = [](DataType type) { return ToString(type); };
  return {{OnlyInput(problem).shape, *std::ranges::find(kTypes, problem.attributes.Text("to"), name)}};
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
          {VectorElements(&ElementTaskOf), PixelChainVariant(), ReferenceElements(&ElementTaskOf)}};
}

Operator ConvertOperator() {
  std::vector<std::string> names;
  names.reserve(kTypes.size());
  for (const DataType type : kTypes) names.emplace_back(ToString(type));
  return {{"convert",
           "Changes the element type. Integers round to the nearest and saturate.",
           {Param("to", Text, "The output's type.").OneOf(names).Required()}},
          &InferConvert,
          {VectorElements(&ElementTaskOf), PixelChainVariant(), ReferenceElements(&ElementTaskOf)}};
}

}  // namespace MxBase
