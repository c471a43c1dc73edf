#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

// Makes the results of an earlier run fit to be added to. All leave alone whatever is not a regular file.
namespace MxBase {

/// Cuts off a last line that was not written to its end.
void CutTornLine(const std::filesystem::path& path);
/// The same for JSON Lines, where one that lacks only its line break gets that.
void RepairLastLine(const std::filesystem::path& path);

/// Rewrites the file without the lines that `drops` picks. If that fails or is killed, the file is as it was.
void DropLines(const std::filesystem::path& path, const std::function<bool(std::string_view)>& drops);
/// The same for the JSON lines of `sources`.
void DropLinesOf(const std::vector<std::string>& sources, const std::filesystem::path& path);

}  // namespace MxBase
