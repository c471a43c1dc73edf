#pragma once

#include "MxBase/Model/Engines/OnnxRuntime/Inference.h"

namespace MxBase {

/// A kernel with a session of its own on `gpu`. It has run once, so that the first frame waits for no set-up.
std::shared_ptr<const Kernel> CompileForGpu(const Device& gpu, const std::filesystem::path& weights,
                                            OnnxSession::Options options, const NetworkInputs& inputs,
                                            std::span<const Port> outputs, std::vector<bool> inPlace);

}  // namespace MxBase
