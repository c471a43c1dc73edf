#pragma once

#include <vector>

#include "MxBase/Ops/ElementFunctions.h"
#include "MxBase/SingleOp/Operator.h"

namespace MxBase {

/// An element-wise problem, whichever operator posed it.
struct ElementTask {
  ElementRule rule;
  /// Operands that are not tensors: none, one number, or one for each channel. `c` is as long as `b`, or empty.
  std::vector<float> b{};
  std::vector<float> c{};
};

/// The table's operators, normalize and convert.
bool IsElementOperator(std::string_view name);
ElementTask ElementTaskOf(const OpProblem& problem);

using TaskMaker = std::function<ElementTask(const OpProblem&)>;

/// The "vector" and "reference" variants.
KernelVariant VectorElements(TaskMaker taskOf);
KernelVariant ReferenceElements(TaskMaker taskOf);

}  // namespace MxBase
