#include "MxBase/Pipeline/Results/OutputClaims.h"

#include <sys/stat.h>
#include <unistd.h>

#include "MxBase/Core/Fail.h"

namespace MxBase {
namespace {

namespace fs = std::filesystem;

void CheckWritable(const fs::path& path) {
  std::error_code ignored;
  fs::path existing = fs::absolute(path);
  while (!fs::exists(existing, ignored) && existing.has_relative_path()) existing = existing.parent_path();
  const bool isTarget = existing == fs::absolute(path);
  if (isTarget == fs::is_directory(existing, ignored)) {
    Fail(ErrorCode::Io, "cannot write '{}': '{}' is {}a folder", path.string(), existing.string(),
         isTarget ? "" : "not ");
  }
  if (access(existing.c_str(), W_OK) != 0)
    Fail(ErrorCode::Io, "cannot write '{}': {}", path.string(), SystemErrorText());
}

}  // namespace

void OutputClaims::AddInput(const fs::path& path) {
  struct stat status{};
  const std::scoped_lock lock(mutex_);
  if (stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) inputs_.emplace(status.st_dev, status.st_ino);
}

bool OutputClaims::IsInput(const fs::path& path) const {
  struct stat status{};
  const std::scoped_lock lock(mutex_);
  return stat(path.c_str(), &status) == 0 && inputs_.contains({status.st_dev, status.st_ino});
}

bool OutputClaims::HasAnyIn(const fs::path& folder) const {
  std::error_code ignored;
  const std::string prefix = (fs::weakly_canonical(fs::absolute(folder / "."), ignored) / "").lexically_normal();
  const std::scoped_lock lock(mutex_);
  const auto first = owners_.lower_bound(prefix);
  return first != owners_.end() && first->first.starts_with(prefix);
}

void OutputClaims::RefuseInput(const fs::path& path) const {
  if (IsInput(path)) {
    Fail(ErrorCode::InvalidArgument, "the output '{}' would overwrite an input; choose another path or output folder",
         path.string());
  }
}

void OutputClaims::Claim(const fs::path& path, const std::string& owner) {
  RefuseInput(path);
  CheckWritable(path);
  std::error_code ignored;
  if (fs::is_character_file(path, ignored)) return;  // Any number may write to /dev/null.
  const std::scoped_lock lock(mutex_);
  const auto [entry, added] = owners_.emplace(fs::weakly_canonical(fs::absolute(path), ignored), owner);
  if (!added && entry->second != owner) {
    Fail(ErrorCode::InvalidArgument, "both {} and {} would write '{}'; tell them apart, as with {{source}} in the path",
         entry->second, owner, path.string());
  }
}

void OutputClaims::ClaimToReplace(const fs::path& path, const std::string& owner) {
  Claim(path, owner);
  std::error_code ignored;
  if (const fs::file_status status = fs::symlink_status(path, ignored);
      fs::exists(status) && !fs::is_regular_file(status)) {
    Fail(ErrorCode::InvalidArgument, "{} needs a plain file, and '{}' is a link, a pipe or a device", owner,
         path.string());
  }
}

}  // namespace MxBase
