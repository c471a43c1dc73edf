#pragma once

#include "MxBase/SingleOp/Operator.h"

namespace MxBase {

struct PreparedKernel {
  std::shared_ptr<const Kernel> kernel;
  std::string variant;
};

/// The variant named, or else the first that can do the problem. Throws, with each one's refusal, if there is none.
PreparedKernel PrepareKernel(const Device& device, const OpProblem& problem, const std::string& variant);

}  // namespace MxBase
