#pragma once

#include <functional>
#include <optional>

#include "MxBase/SingleOp/FusionScope.h"
#include "MxBase/SingleOp/Operator.h"

namespace MxBase {

struct PlanOptions {
  /// Runs every operator by itself, with this variant.
  std::string variant;
};

/// Operators that were launched once, in a fusion scope and into a captured graph, and are then replayed on each new
/// set of inputs. Thread-safe.
class Plan {
 public:
  /// Launches operators on stand-ins for the inputs, every one of which it must use, and returns the outputs.
  using Recipe = std::function<std::vector<Tensor>(Stream&, std::vector<Tensor>)>;

  Plan(const Device& device, const std::vector<TensorDesc>& inputs, const Recipe& recipe);
  /// For operators that feed each other.
  Plan(const Device& device, const std::vector<OpProblem>& chain, const PlanOptions& options = {});

  const std::vector<FusionReport::Pass>& Steps() const { return report_.passes; }
  std::vector<std::string> Report() const { return report_.Lines(); }
  const std::vector<TensorDesc>& OutputDescs() const { return outputDescs_; }
  /// For a chain: where a point of the input lies in the output.
  const Mapping& GetMapping() const { return mapping_; }

  /// As OpLauncher::Launch.
  std::vector<Tensor> Launch(Stream& stream, std::vector<Tensor> inputs, std::vector<Tensor> outputs = {}) const;

 private:
  std::vector<TensorDesc> inputDescs_;
  std::vector<TensorDesc> outputDescs_;
  /// For the inputs, then the outputs. They are never allocated.
  std::vector<Tensor> standIns_;
  std::optional<CapturedGraph> graph_;
  FusionReport report_;
  Mapping mapping_;
};

/// Resolves operators that feed each other. Only the names and attributes of `operators` are read.
std::vector<OpProblem> ResolveChain(std::vector<TensorDesc> inputs, const std::vector<OperatorDesc>& operators);

/// Prepares and launches each of them.
std::vector<Tensor> LaunchChain(const std::vector<OpProblem>& chain, Stream& stream, std::vector<Tensor> inputs,
                                const PlanOptions& options = {});

Mapping MappingOf(const std::vector<OpProblem>& chain);

}  // namespace MxBase
