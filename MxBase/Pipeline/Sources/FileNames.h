#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace MxBase {

/// The media files that a path, folder or glob stands for, in natural order. Hidden files and those of other kinds are
/// left out of folders and globs. Throws if there is none.
struct Listing {
  std::vector<std::string> videos;
  std::vector<std::string> images;
  /// The folder that was listed. Empty if the path named one file.
  std::filesystem::path folder;
};
Listing ListMedia(const std::filesystem::path& base, const std::string& typed);

/// Each path's stem, with as many parent folders as tell it from the others, and its ending if they cannot.
std::vector<std::string> DistinctNames(const std::vector<std::string>& paths);

}  // namespace MxBase
