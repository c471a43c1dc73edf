#pragma once

#include <string>
#include <vector>

#include "MxBase/Runtime/Stream.h"
#include "MxBase/SingleOp/Operator.h"

namespace MxBase {

struct PlanOptions {
  /// Runs every operator by itself, with this variant.
  std::string variant;
};

/// A chain of operators, each feeding the next, as an immutable list of prepared kernels. Thread-safe.
class Plan {
 public:
  struct Step {
    std::shared_ptr<const Kernel> kernel;
    std::string variant;  ///< Or the fusion rule's name.
    std::vector<std::string> operators;
    std::vector<TensorDesc> inputs;
    std::vector<TensorDesc> outputs;
    std::string whyNotFusedWithNext;
  };

  Plan(Device device, const std::vector<OpProblem>& chain, const PlanOptions& options = {});

  const std::vector<Step>& Steps() const { return steps_; }
  const std::vector<TensorDesc>& OutputDescs() const { return steps_.back().outputs; }
  /// Where a point of the input lies in the output.
  const Mapping& GetMapping() const { return mapping_; }
  /// A line for each pass over the data, and one for each reason not to fuse.
  std::vector<std::string> Report() const;

  /// As OpLauncher::Launch.
  std::vector<Tensor> Launch(Stream& stream, std::vector<Tensor> inputs, std::vector<Tensor> outputs = {}) const;

 private:
  void CheckTensors(const Step& step, const char* role, const std::vector<Tensor>& tensors,
                    const std::vector<TensorDesc>& descs) const;
  std::vector<Tensor> LaunchStep(const Step& step, Stream& stream, std::vector<Tensor> inputs,
                                 std::vector<Tensor> outputs) const;

  Device device_;
  std::vector<Step> steps_;
  Mapping mapping_;
};

/// Resolves operators that feed each other. Only the names and attributes of `operators` are read.
std::vector<OpProblem> ResolveChain(std::vector<TensorDesc> inputs, const std::vector<OperatorDesc>& operators);

}  // namespace MxBase
