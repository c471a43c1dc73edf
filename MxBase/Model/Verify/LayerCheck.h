#pragma once

#include "MxBase/Model/Engines/Network.h"
#include "MxBase/Model/Verify/Verdict.h"

namespace MxBase {

/// Runs the native engine in that precision, and the other in fp32, on one picture's tensor. They are compared after
/// each of the native engine's layers, and then at the outputs of the model as it is.
Verdict CheckLayers(const NetworkSpec& spec, const std::string& precision, const std::string& otherEngine,
                    const Tensor& input);

}  // namespace MxBase
