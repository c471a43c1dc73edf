#pragma once

#include <span>

#include "MxBase/Runtime/Stream.h"
#include "MxBase/SingleOp/Variants.h"

namespace MxBase {

/// An operator with its kernel chosen.
struct PreparedOp {
  PreparedOp(const Device& on, OpProblem checked, const std::string& variant)
      : device(on),
        problem(std::move(checked)),
        chosen(PrepareKernel(on, problem, variant)),
        forced(!variant.empty()) {}

  Device device;
  OpProblem problem;
  PreparedKernel chosen;
  /// Whether the caller named the variant, which fusion must then leave alone.
  bool forced;
};

/// As OpLauncher::Launch. Inside a FusionScope the launch is held back.
std::vector<Tensor> LaunchOp(const std::shared_ptr<const PreparedOp>& op, Stream& stream, std::vector<Tensor> inputs,
                             std::vector<Tensor> outputs = {});

/// Throws, naming `op` and both values, unless the tensors are as described and are within the device's reach.
void CheckTensors(const std::string& op, const char* role, std::span<const Tensor> tensors,
                  std::span<const TensorDesc> descs, const Device& device);

/// Swaps the tensors that a kernel cannot use for packed ones on the device, and queues the copies between them.
class Staging {
 public:
  Staging(Stream& stream, std::span<Tensor> inputs, std::span<Tensor> outputs);
  /// Call it once the work has been queued.
  void CopyBack();

 private:
  Stream& stream_;
  std::vector<std::pair<Tensor, Tensor>> copiesBack_;
};

void SubmitStaged(Stream& stream, Command command);

/// Waits for the stream, and gives the data where the host can read it. It copies only from a separate card.
std::vector<Tensor> OnHost(std::vector<Tensor> tensors, Stream& stream);

}  // namespace MxBase
