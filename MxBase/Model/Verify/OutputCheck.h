#pragma once

#include <functional>

#include "MxBase/Core/Port.h"
#include "MxBase/Model/Engines/Network.h"
#include "MxBase/Model/Verify/Npy.h"
#include "MxBase/Model/Verify/Verdict.h"
#include "MxBase/Runtime/Tensor.h"

namespace MxBase {

/// One run of the model on the user's input.
struct RawOutputs {
  std::vector<Port> ports;
  std::vector<Tensor> tensors;
  /// The `engine`, and what the `precision` came to.
  Params keys;
};

/// Runs the model again with some of those keys changed. It may throw.
using Rerun = std::function<RawOutputs(const Params& changes)>;

/// A file of `theirs` that is named after an output is compared with that one, and any other with the one in its place.
/// Throws if the shapes differ. The fixes are keys of a stage.
Verdict CheckOutputs(const RawOutputs& ours, const std::vector<NpyArray>& theirs, const Rerun& rerun);

/// The whole batch's outputs, in host memory, for one picture's tensor.
std::vector<Tensor> RunOnce(const Network& network, const std::string& precision, const Tensor& input);

/// The largest difference and its place. It is a share of their value plus a floor, so that scores count beside boxes
/// in pixels.
std::pair<double, size_t> LargestGap(std::span<const float> ours, std::span<const float> theirs,
                                     double leastFloor = 1e-12);
/// Engines that both compute in float32 stay well below it.
constexpr double kSameWithin = 5e-3;

}  // namespace MxBase
