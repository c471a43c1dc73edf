#pragma once

#include <memory>
#include <openvino/core/model.hpp>

#include "MxBase/Core/Geometry.h"

// Changes to a graph that leave its results as they are. Each gives false, and changes nothing, if it does not apply.
namespace MxBase {

/// A convolution of the picture's four phases, stacked as channels, is one of twice the size and stride on the picture
/// itself.
bool FoldSpaceToDepth(ov::Model& model);

/// For a size that the coarsest grid does not divide. Upsampled, that grid has a row or column too many, which is cut.
void ResizeWithPartialCells(ov::Model& model, Size size);

/// Ends a YOLOX graph at its convolutions, channels last: for each grid `box_S`, and the logits `objectness_S` and
/// `classes_S`, with S the stride.
bool CutAtYoloxHeads(std::shared_ptr<ov::Model>& model);

}  // namespace MxBase
