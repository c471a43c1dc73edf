#include "MxBase/Ops/Layers/Function.h"

#include <algorithm>
#include <cmath>

namespace MxBase::Layers {

float Function::operator()(float a, float b) const {
  // clang-format off
  switch (kind) {
    case Identity: return a;
    case Clamp: return std::min(std::max(a, alpha), beta);
    case LeakyRelu: return a < 0 ? alpha * a : a;
    case Sigmoid: return 1 / (1 + std::exp(-a));
    case Silu: return a / (1 + std::exp(-a));
    case HardSigmoid: return std::clamp(alpha * a + beta, 0.0F, 1.0F);
    case HardSwish: return a * std::clamp(a / 6 + 0.5F, 0.0F, 1.0F);
    case Add: return a + b;
    case Sub: return a - b;
    case Mul: return a * b;
    case Div: return a / b;
    case Min: return std::min(a, b);
    case Max: return std::max(a, b);
    case PRelu: return a < 0 ? a * b : a;
    case Pow: return std::pow(a, b);
    case Mod: return a - b * std::floor(a / b);
    case Remainder: return std::fmod(a, b);
    case Equal: return a == b ? 1 : 0;
    case Less: return a < b ? 1 : 0;
    case Abs: return std::abs(a);
    case Sqrt: return std::sqrt(a);
    case Exp: return std::exp(a);
    case Log: return std::log(a);
    case Tanh: return std::tanh(a);
    case Sin: return std::sin(a);
    case Cos: return std::cos(a);
    case Floor: return std::floor(a);
    case Ceil: return std::ceil(a);
    case Truncate: return std::trunc(a);
  }
  // clang-format on
  return a;
}

}  // namespace MxBase::Layers
