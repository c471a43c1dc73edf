#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "MxBase/Media/ReadImage.h"

namespace MxBase {

/// Both go by the file's ending, in any case.
bool IsImageName(const std::filesystem::path& path);
bool IsVideoName(const std::filesystem::path& path);

/// As ReadImage.
Image DecodeImage(std::string_view bytes, const Device& device);

/// `picture` is BGR or gray. `ending`, such as ".png", picks the format; `quality` applies to JPEG and WebP.
std::string EncodeImage(const Image& picture, const std::string& ending, int quality);

}  // namespace MxBase
