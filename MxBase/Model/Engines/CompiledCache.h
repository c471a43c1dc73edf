#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace MxBase {

/// Compiled models in the user's cache folder, by a digest of all that they depend on. Trouble with the disk is only
/// logged. The least recently used go when there are more than MXBASE_COMPILED_CACHE_MB.
class CompiledCache {
 public:
  CompiledCache();

  bool Enabled() const { return mostBytes_ > 0; }
  /// Nothing if it is missing or damaged.
  std::optional<std::string> Load(const std::string& key) const;
  void Store(const std::string& key, std::string_view bytes) const;

 private:
  size_t mostBytes_;
};

}  // namespace MxBase
