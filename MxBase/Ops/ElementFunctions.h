#pragma once

#include <cmath>

#include "MxBase/Ops/HostDevice.h"

// What every element-wise operator computes, for one element. Inputs become float32, and the result is rounded
// and saturated to the output's type.
namespace MxBase {

enum class ElementFunction {
  Copy,
  Add,
  Subtract,
  Multiply,
  Divide,
  DivideOrZero,
  Pow,
  WholePow,
  Square,
  Sqrt,
  Exp,
  Log,
  Abs,
  AbsDiff,
  Min,
  Max,
  Clip,
  AddWeighted,
  MultiplyAdd,
  Compare,
  KeepAbove,
  KeepUpTo,
  And,
  Or,
  Xor,
  Not,
};

/// A function, and the numbers that are the same for all elements.
struct ElementRule {
  ElementFunction function = ElementFunction::Copy;
  float p = 0;
  float q = 0;
  float r = 0;
  float s = 0;
};

MXBASE_HOST_DEVICE inline float WholePower(float base, int exponent) {
  float product = 1;
  for (int left = exponent < 0 ? -exponent : exponent; left > 0; left /= 2, base *= base) {
    if (left % 2 == 1) product *= base;
  }
  return exponent < 0 ? 1 / product : product;
}

MXBASE_HOST_DEVICE inline float ApplyRule(const ElementRule& rule, float a, float b, float c) {
  using F = ElementFunction;
  switch (rule.function) {
    case F::Copy:
      break;
    case F::Add:
      return a + b;
    case F::Subtract:
      return a - b;
    case F::Multiply:
      return a * b;
    case F::Divide:
      return a / b;
    case F::DivideOrZero:
      return b == 0 ? 0 : a / b;
    case F::Pow:
      return std::pow(a, b);
    case F::WholePow:
      return WholePower(a, static_cast<int>(rule.p));
    case F::Square:
      return a * a;
    case F::Sqrt:
      return std::sqrt(a);
    case F::Exp:
      return std::exp(a);
    case F::Log:
      return std::log(a);
    case F::Abs:
      return std::fabs(a);
    case F::AbsDiff:
      return std::fabs(a - b);
    case F::Min:
      return a < b || std::isnan(b) ? a : b;
    case F::Max:
      return a > b || std::isnan(b) ? a : b;
    case F::Clip:
      return a < rule.p ? rule.p : a > rule.q ? rule.q : a;
    case F::AddWeighted:
      return a * rule.p + (b * rule.q + rule.r);
    case F::MultiplyAdd:
      return a * b + c;
    case F::Compare:
      return a < b ? rule.p : a == b ? rule.q : a > b ? rule.r : rule.s;
    case F::KeepAbove:
      return a > b ? a : 0;
    case F::KeepUpTo:
      return a > b ? 0 : a;
    // These four take only whole numbers from 0 to 255.
    case F::And:
      return static_cast<float>(static_cast<int>(a) & static_cast<int>(b));
    case F::Or:
      return static_cast<float>(static_cast<int>(a) | static_cast<int>(b));
    case F::Xor:
      return static_cast<float>(static_cast<int>(a) ^ static_cast<int>(b));
    case F::Not:
      return 255 - a;
  }
  return a;
}

}  // namespace MxBase
