#pragma once

#include <vector>

#include "MxBase/SingleOp/Operator.h"

namespace MxBase {

/// A normalize problem as output = input * gain + bias, for each channel.
struct ChannelScale {
  double gain = 1;
  double bias = 0;
};
std::vector<ChannelScale> ScalesOf(const OpProblem& problem);

}  // namespace MxBase
