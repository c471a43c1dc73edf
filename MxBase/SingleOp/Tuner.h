#pragma once

#include <string>
#include <vector>

#include "MxBase/SingleOp/OperatorDesc.h"

namespace MxBase {

struct Tuning {
  struct Trial {
    std::string variant;
    double medianSeconds = 0;
    /// Why it was not timed: it cannot do this problem, or its result differs from the reference's.
    std::string whySkipped;
    /// The device is a GPU, but the variant ran on the CPU. Its time includes the copies there and back.
    bool onCpu = false;
  };

  std::string problem;
  std::vector<Trial> trials;
  std::string winner;
};

/// Times every variant of an operator `runs` times, and stores the fastest for this kind of device and this problem.
/// Launchers and pipelines made later use it, in any process. Without `inputs` it makes some up. If a variant fails the
/// stream, that is thrown and nothing is stored.
Tuning Tune(const OperatorDesc& desc, const Device& device = Device::Current(), int runs = 15,
            std::vector<Tensor> inputs = {});

}  // namespace MxBase
