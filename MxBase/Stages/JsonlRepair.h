#pragma once

#include <filesystem>
#include <string>
#include <vector>

// Makes the results of an earlier run fit to be added to. Both leave alone whatever is not a regular file.
namespace MxBase {

/// Cuts off a last line that was not written to its end. One that lacks only its line break gets that.
void RepairLastLine(const std::filesystem::path& path);

/// Rewrites the file without the lines of `sources`. If that fails or is killed, the file is as it was.
void DropLinesOf(const std::vector<std::string>& sources, const std::filesystem::path& path);

}  // namespace MxBase
