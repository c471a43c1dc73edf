#pragma once

#include "MxBase/Model/Engines/Network.h"

namespace MxBase {

/// What each engine has behind Network.h. Their errors leave it to the caller to name the file.
ModelFileInfo InspectWithOpenVino(const std::filesystem::path& weights);
std::unique_ptr<Network> ReadWithOpenVino(const NetworkSpec& spec);

bool OnnxRuntimeLoads();
/// Throws, saying what to install, if the library was built for the CPU only.
void CheckCudaProvider();
ModelFileInfo InspectWithOnnxRuntime(const std::filesystem::path& weights);
std::unique_ptr<Network> ReadWithOnnxRuntime(const NetworkSpec& spec);

}  // namespace MxBase
