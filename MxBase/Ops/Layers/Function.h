#pragma once

#include <cstdint>

namespace MxBase::Layers {

/// What is done to each element, or to each pair.
struct Function {
  // clang-format off
  enum Kind : uint8_t {
    Identity, Clamp, LeakyRelu, HardSigmoid, HardSwish, Sigmoid, Silu,  // These can end a convolution.
    Add, Sub, Mul, Div, Min, Max, PRelu,                                // These have vector code too.
    Pow, Mod, Remainder, Equal, Less, Abs, Sqrt, Exp, Log, Tanh, Sin, Cos, Floor, Ceil, Truncate,
  };
  // clang-format on

  Kind kind = Identity;
  /// The bounds of Clamp, the slope of LeakyRelu, or the slope and offset of HardSigmoid.
  float alpha = 0;
  float beta = 0;

  bool IsActivation() const { return kind <= Silu; }
  bool IsSmooth() const { return kind == Sigmoid || kind == Silu; }
  bool IsVectorized() const { return kind <= PRelu; }
  /// The plain version.
  float operator()(float a, float b = 0) const;
  bool operator==(const Function&) const = default;
};

enum class Reduction : uint8_t { Sum, Mean, Max };

/// How a window moves along one axis of a picture.
struct Slide {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padBefore = 0;
  int64_t padAfter = 0;

  int64_t Extent() const { return (size - 1) * dilation + 1; }
  int64_t StartOf(int64_t output) const { return output * stride - padBefore; }
  int64_t Outputs(int64_t inputs) const { return (inputs + padBefore + padAfter - Extent()) / stride + 1; }
  bool KeepsSize() const { return stride == 1 && padBefore == padAfter && Extent() == 2 * padBefore + 1; }
  bool operator==(const Slide&) const = default;
};

/// One place of a resized axis: a blend of two of the input's.
struct Tap {
  int64_t low = 0;
  int64_t high = 0;
  float shareOfHigh = 0;
};

}  // namespace MxBase::Layers
