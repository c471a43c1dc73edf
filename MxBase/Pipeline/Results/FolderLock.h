#pragma once

#include <filesystem>
#include <memory>

namespace MxBase {

/// Keeps other processes' runs out of an output folder for as long as the result lives, and makes the folder. Runs of
/// this process share it. Throws if another process has it.
std::shared_ptr<void> LockFolder(const std::filesystem::path& folder);

}  // namespace MxBase
