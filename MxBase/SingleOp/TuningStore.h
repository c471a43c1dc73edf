#pragma once

#include "MxBase/SingleOp/Operator.h"
#include "MxBase/SingleOp/Tuner.h"

// The tuner's winners are kept in the user's cache, in a small file for each kind of device and problem. So processes
// need no lock, and a file that is damaged or names a variant that has gone only brings back the usual choice.
namespace MxBase {

/// As in "resize(height=360, width=640) uint8[1080,1920,3] -> uint8[360,640,3]".
std::string ToString(const OpProblem& problem);

/// Empty if there is none.
std::string TunedVariant(const Device& device, const OpProblem& problem);
void StoreTunedVariant(const Device& device, const OpProblem& problem, const std::string& variant);

/// As Tune.
Tuning TuneProblem(const OpProblem& problem, const Device& device, int runs, std::vector<Tensor> inputs = {});

}  // namespace MxBase
