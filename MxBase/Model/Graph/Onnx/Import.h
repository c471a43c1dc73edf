#pragma once

#include "MxBase/Model/Graph/Onnx/OnnxModel.h"

namespace MxBase::Native {

/// Adds the model's layers to `net`, which holds a node for each of its inputs already, and sets the net's outputs.
/// With `partialCells`, a picture need not be a multiple of the coarsest grid. Throws Unsupported, naming the layer, if
/// one cannot be added.
void Import(const OnnxModel& model, std::span<const Id> inputs, bool partialCells, Net& net);

}  // namespace MxBase::Native
