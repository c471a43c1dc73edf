#pragma once

#include <bitset>
#include <memory>
#include <vector>

#include "MxBase/Ops/Layers/Function.h"

// What a network's layers compute. Pictures are [batch, channels, height, width], however they lie in memory.
namespace MxBase::Layers {

using Values = std::shared_ptr<const std::vector<float>>;
inline Values Share(std::vector<float> values) {
  return std::make_shared<const std::vector<float>>(std::move(values));
}

/// A second input, of the output's shape, is added to the result.
struct Convolve {
  Slide y;
  Slide x;
  /// [outputs, inputs, y, x], or [channels, y, x] if it is depthwise.
  Values weights;
  Values bias;
  bool depthwise = false;
  Function activation;
  /// Whether the second input comes before the activation.
  bool addsFirst = false;

  bool IsPointwise() const { return y == Slide() && x == Slide(); }
};

struct Pool {
  Slide y;
  Slide x;
  Reduction reduction = Reduction::Max;
};

struct Resize {
  std::vector<Tap> y;
  std::vector<Tap> x;
};

/// Its one or two inputs have the output's shape.
struct Map {
  Function function;
};

/// The axes remain, with an extent of 1.
struct Reduce {
  std::bitset<8> axes;
  Reduction reduction = Reduction::Sum;
};

struct Softmax {
  size_t axis = 0;
};

/// [batch, m, k] by [batch, k, n].
struct MatMul {};

/// The places of the largest values along an axis, the largest first, and of equal ones the earliest.
struct TopIndices {
  size_t axis = 0;
};

/// Takes from its first input, along an axis, at the places in its second. Those below 0 count from the end.
struct Gather {
  size_t axis = 0;
};

}  // namespace MxBase::Layers
