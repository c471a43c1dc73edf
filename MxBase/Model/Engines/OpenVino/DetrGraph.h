#pragma once

#include <filesystem>
#include <memory>

#include "MxBase/Core/Geometry.h"

namespace ov {
class Model;
}

namespace MxBase {

/// Builds DETR with a ResNet backbone around a Hugging Face checkpoint, for one input size. Its outputs are the class
/// logits [1, queries, classes + 1] and the boxes [1, queries, 4].
std::shared_ptr<ov::Model> BuildDetr(const std::filesystem::path& checkpoint, Size input);

}  // namespace MxBase
