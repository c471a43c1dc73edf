#pragma once

#include <random>

#include "MxBase/Model/Engines/Native/Slot.h"

namespace MxBase::Layers {
extern const KernelSet kEmulatedWide;
}

namespace MxBase::Native {

using Outputs = std::vector<std::vector<float>>;

/// Those that this CPU has, and the emulated one.
std::vector<const KernelSet*> TestedKernels();

/// Makes nets of seeded random parts.
class NetMaker {
 public:
  explicit NetMaker(unsigned seed) : random_(seed) {}

  int64_t Between(int64_t least, int64_t most) { return std::uniform_int_distribution(least, most)(random_); }
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Between(0, std::ssize(choices) - 1)];
  }
  /// Around a vector of each width.
  int64_t AwkwardChannels() { return OneOf({1, 2, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 24, 31, 32, 33, 40, 64, 65, 85}); }
  Values Noise(int64_t count, float size = 1);
  Function AnyActivation();
  /// Of any kind that fits a picture of that length.
  Slide AnySlide(int64_t length);

  /// The net's input, as a picture with channels first or last in memory.
  Id Picture(const Shape& shape);
  /// The weights keep the values near 1.
  Id Conv(Id in, int64_t outputs, Slide y, Slide x, bool depthwise = false);
  Id Conv(Id in, int64_t outputs, int64_t size, int64_t stride = 1, bool depthwise = false);
  /// Spelled out, as exporters do.
  Id Silu(Id in);

  Net net;
  std::vector<float> input;

 private:
  std::mt19937 random_;
};

/// With the plain version of each operation.
Outputs Interpret(const Net& net, const std::vector<float>& input);
/// Only the call's input and outputs are filled in. The outputs start as NaN.
Outputs RunOn(Slot& slot, const Net& net, const std::vector<float>& input, Slot::Call call = {});
/// The largest difference, as a share of the value or of 1. Infinite for NaN.
double Gap(const Outputs& ours, const Outputs& right);

}  // namespace MxBase::Native
