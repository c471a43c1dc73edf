#pragma once

#include <filesystem>

#include "MxBase/Runtime/Image.h"

namespace MxBase {

/// A still image as upright 8-bit BGR, whatever the file holds. What is transparent lies on white.
Image ReadImage(const std::filesystem::path& path, const Device& device = Device::Current());

}  // namespace MxBase
