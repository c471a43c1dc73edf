#pragma once

#include "MxBase/PostProcess/Decoder.h"

// What the files that define decoders share.
namespace MxBase {

Decoder YoloxDecoder();
Decoder DetrDecoder();

/// Throws unless the outputs are float32 tensors of exactly these shapes.
void ExpectOutputs(std::span<const TensorDesc> outputs, const std::vector<Shape>& shapes, const DecodeOptions& options);

}  // namespace MxBase
