#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include "MxBase/Model/Engines/Network.h"

namespace MxBase {

/// What is wrong with the framing of a file named *.onnx. Nothing if that is whole, and for any other file.
std::optional<std::string> DamageOfOnnxFile(const std::filesystem::path& path);

/// Adds its metadata and the shapes of its weights. It does nothing for any other file.
void AddNotesOfOnnxFile(const std::filesystem::path& path, ModelFileInfo& info);

/// Whether it has an operator, such as NonMaxSuppression, whose data decide the length of its result.
bool OnnxFileSelects(const std::filesystem::path& path);

}  // namespace MxBase
