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

struct OperatorRegistry {
  /// The built-in ones. Names and Find, which are thread-safe, also know those of AddOperator.
  std::vector<Operator> operators;
  std::vector<FusionRule> fusionRules;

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
