#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <string>

namespace MxBase {

/// Keeps outputs from overwriting inputs or each other. Thread-safe.
class OutputClaims {
 public:
  void AddInput(const std::filesystem::path& path);
  bool IsInput(const std::filesystem::path& path) const;
  /// Throws if `path` is an input under any name, links included.
  void RefuseInput(const std::filesystem::path& path) const;

  /// Throws if `path` is an input, cannot be written, or has another owner. It touches nothing.
  void Claim(const std::filesystem::path& path, const std::string& owner);
  /// For an AtomicFile. It also throws if `path` is a link, a pipe or a device, which that would destroy.
  void ClaimToReplace(const std::filesystem::path& path, const std::string& owner);
  bool HasAnyIn(const std::filesystem::path& folder) const;

 private:
  mutable std::mutex mutex_;
  std::set<std::pair<dev_t, ino_t>> inputs_;
  std::map<std::string, std::string> owners_;
};

}  // namespace MxBase
