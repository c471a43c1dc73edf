#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "MxBase/Core/Mapping.h"
#include "MxBase/Core/Schema.h"
#include "MxBase/Runtime/Command.h"
#include "MxBase/SingleOp/OperatorDesc.h"

namespace MxBase {

struct Operator;

/// An OperatorDesc that has been checked, with its defaults and outputs filled in.
struct OpProblem {
  const Operator* op = nullptr;
  Params attributes;
  std::vector<TensorDesc> inputs;
  std::vector<TensorDesc> outputs;

  const std::string& Name() const;
};

/// A prepared kernel, or why there is none. A kernel may assume that its tensors have gaps only between the indices of
/// their first axis.
struct Offer {
  std::shared_ptr<const Kernel> kernel;
  std::string refusal;
};

struct KernelVariant {
  std::string name;
  /// The device that it prepares for is the current one.
  std::function<Offer(const OpProblem&)> prepare;
};

struct Operator {
  Schema schema;
  /// Checks the inputs and attributes, and gives the outputs. `problem.outputs` holds what the caller described, if
  /// any.
  std::function<std::vector<TensorDesc>(const OpProblem&)> inferOutputs;
  /// The fastest first. The last is "reference": the plain version, which does every problem and judges the others.
  std::vector<KernelVariant> variants;
  /// Where a point of the input lies in the output. Unset for an operator that moves nothing.
  std::function<Mapping(const OpProblem&)> mapping{};
  /// It moves points in a way that no Mapping describes, so results cannot be taken back through it.
  bool bendsLines = false;
  /// The "cuda" variant, if there is one. A GPU tries it first, and else runs one of the others on the CPU.
  std::function<Offer(const OpProblem&)> prepareForGpu{};
};

/// One kernel for the first `count` operators of a chain. The refusal says why the next one stayed out.
struct Fusion {
  size_t count = 0;
  Offer offer;
};

struct FusionRule {
  std::string name;
  std::function<Fusion(std::span<const OpProblem>)> fuse;
};

/// One of several operators that may become one kernel on a GPU.
struct FusionNode {
  static constexpr int kOutside = -1;
  static FusionNode Alone(const OpProblem& problem) { return {&problem, std::vector(problem.inputs.size(), kOutside)}; }

  const OpProblem* problem = nullptr;
  /// For each input, the earlier node that writes it. Those from outside are the kernel's inputs, in this order.
  std::vector<int> writers;
};

struct GpuFusion {
  Offer offer;
  /// Whether an output element depends only on its own element of each input, so that it may be written over one.
  bool elementWise = false;
  /// How many sets of inputs, one after another, and as many outputs a command may have.
  size_t mostAtOnce = 1;
};

struct OperatorRegistry {
  /// The built-in ones. Names and Find, which are thread-safe, also know those of AddOperator.
  std::vector<Operator> operators;
  /// For the CPU.
  std::vector<FusionRule> fusionRules;
  /// One kernel for all the nodes. It writes only the last one's output; every other is read by a later node.
  std::function<GpuFusion(std::span<const FusionNode>)> fuseForGpu{};

  std::vector<std::string> Names() const;
  /// Throws, with the nearest name, if there is no such operator.
  const Operator& Find(std::string_view name) const;
};

/// The built-in operators. Ops/ defines it.
const OperatorRegistry& Operators();

/// Adds one for the rest of the process, so references to it stay valid. Throws if its name is taken. Thread-safe.
void AddOperator(Operator op);

OpProblem Resolve(const OperatorDesc& desc);

}  // namespace MxBase
