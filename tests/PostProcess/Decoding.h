#pragma once

#include <cmath>
#include <random>

#include "MxBase/PostProcess/Decoder.h"
#include "tests/Core/ExpectError.h"

// Builds the outputs of made-up models, and decodes them.
namespace MxBase {

struct Output {
  Shape shape;
  /// Zeros follow them.
  std::vector<float> values{};
  std::string name = "output";

  /// Of a shape [1, rows, length].
  void SetRow(int64_t row, const std::vector<float>& given) {
    values.resize(shape[1] * shape[2]);
    std::ranges::copy(given, values.begin() + row * shape[2]);
  }

  /// With the last two axes of three swapped.
  Output Transposed() const {
    Output turned{{1, shape[2], shape[1]}, std::vector<float>(shape[1] * shape[2]), name};
    for (int64_t i = 0; i < std::ssize(values); ++i) turned.values[i % shape[2] * shape[1] + i / shape[2]] = values[i];
    return turned;
  }
};

struct MadeUpModel {
  Params keys;
  std::vector<Output> outputs;
  std::vector<std::string> labels{};
  std::vector<int> unusedClasses{};
  Size input{96, 64};

  Findings Decode(DecodeOptions options = {}, const Mapping& toSource = {}, std::optional<Box> bounds = {}) const {
    std::vector<Port> ports;
    std::vector<Tensor> tensors;
    for (const Output& output : outputs) {
      ports.push_back({output.name, {output.shape, DataType::Float32}});
      tensors.push_back(Tensor(ports.back().desc, Device::Current(), {.memory = MemoryKind::Host, .zeroed = true}));
      std::ranges::copy(output.values, tensors.back().Data<float>());
    }
    options.stage = "stage";
    return MakeDecoder({keys, labels, unusedClasses}, ports, input, options)
        ->Decode(tensors, toSource, bounds.value_or(toSource(BoxAround(input))));
  }
};

inline float Between(std::mt19937& random, float low, float high) {
  return low + (high - low) * static_cast<float>(random() % 10000) / 10000;
}

inline float Logit(float probability) {
  return std::log(probability / (1 - probability));
}

}  // namespace MxBase
