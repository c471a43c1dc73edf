#pragma once

#include <filesystem>
#include <stop_token>
#include <string>

namespace MxBase {

/// Fetches `url` by HTTP or HTTPS, logging its progress. The file appears at `path` whole and with the right checksum,
/// or else this throws and leaves nothing.
void Download(const std::string& url, const std::string& sha256, const std::filesystem::path& path,
              const std::stop_token& stop);

}  // namespace MxBase
