#pragma once

#include <memory>
#include <openvino/core/model.hpp>

// Changes to a graph that leave its results as they are. Each gives false, and changes nothing, if it does not apply.
namespace MxBase {

/// A convolution of the picture's four phases, stacked as channels, is one of twice the size and stride.
bool FoldSpaceToDepth(ov::Model& model);

/// Ends a YOLOX graph at its convolutions, channels last: for each grid `box_S`, and the logits `objectness_S` and
/// `classes_S`, with S the stride.
bool CutAtYoloxHeads(std::shared_ptr<ov::Model>& model);

}  // namespace MxBase
