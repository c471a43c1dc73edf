#pragma once

#include <openvino/runtime/core.hpp>

namespace MxBase {

/// Compiles `model` for the CPU, or loads it from the CompiledCache. The key is the graph itself with its weights, so
/// it follows whatever was done to the graph before. No other thread may be using `model`, whose nodes get new names.
ov::CompiledModel CompileCached(ov::Core& core, const std::shared_ptr<ov::Model>& model, const ov::AnyMap& options);

}  // namespace MxBase
