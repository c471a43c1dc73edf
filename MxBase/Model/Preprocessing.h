#pragma once

#include <vector>

#include "MxBase/Core/Schema.h"
#include "MxBase/Runtime/Image.h"
#include "MxBase/SingleOp/OperatorDesc.h"

namespace MxBase {

/// How a picture becomes a model's input: the keys of a card's `preprocess` section and of the stage of that name.
const Schema& PreprocessingSchema();

/// The operators that do it for one kind of picture.
std::vector<OperatorDesc> PreprocessingOperators(const Params& preprocessing, const ImageDesc& picture);

/// The tensor that they write, which has no batch axis. Throws if the keys contradict each other.
TensorDesc PreprocessedDesc(const Params& preprocessing);

Size PreprocessedSize(const Params& preprocessing);

/// How much of the input the picture fills, rounded up.
Size UsedSize(const Params& preprocessing, const ImageDesc& picture);

/// What `fit: center_crop` keeps of `part`.
Rect CenterOf(const Rect& part, double pixelAspect, const Params& preprocessing);

}  // namespace MxBase
