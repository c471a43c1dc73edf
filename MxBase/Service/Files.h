#pragma once

#include <filesystem>

#include "MxBase/Service/Http.h"

namespace MxBase::Service {

/// The page and openapi.yaml, by their paths. The build writes it.
const std::map<std::string_view, std::string_view>& EmbeddedFiles();
std::optional<Reply> EmbeddedFileReply(const std::string& path);

/// Both must be canonical.
bool IsInside(const std::filesystem::path& path, const std::filesystem::path& folder);

/// A finished video or picture that lies in `folder` once links are followed. `range` is the header, and may be empty.
Reply MediaFileReply(const std::filesystem::path& folder, const std::string& path, const std::string& range);

}  // namespace MxBase::Service
