#pragma once

#include "MxBase/SingleOp/Operator.h"

namespace MxBase {

struct PreparedKernel {
  std::shared_ptr<const Kernel> kernel;
  std::string variant;
  /// Empty unless the device is a GPU and the kernel runs on the CPU.
  std::string whyOnCpu{};
};

/// Those that the device can use, in the order in which it tries them.
std::vector<KernelVariant> VariantsFor(const Device& device, const Operator& op);

/// The variant named, or else the first that can do the problem. Throws, with each one's refusal, if there is none.
PreparedKernel PrepareKernel(const Device& device, const OpProblem& problem, const std::string& variant);

}  // namespace MxBase
