#pragma once

#include "MxBase/Runtime/Backend.h"

namespace MxBase {

/// Makes `inner` as unforgiving as a separate card. Nothing runs until someone waits for it; kernels other than
/// `transfers` fail on host memory; and only kernels may touch device memory.
std::shared_ptr<StreamBackend> MakeCheckingStream(std::shared_ptr<StreamBackend> inner,
                                                  std::vector<const Kernel*> transfers);

}  // namespace MxBase
