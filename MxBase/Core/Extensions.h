#pragma once

#include <algorithm>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Schema.h"

namespace MxBase {

/// Throws unless `name` is made of small letters, digits and '_'.
void CheckPlainName(std::string_view kind, const std::string& name);
/// Throws if an application's stage or decoder has a name or a key that is taken, or a default that its key refuses.
void CheckExtension(std::string_view kind, const std::string& name, const std::vector<Param>& keys,
                    const std::vector<std::string>& takenNames, std::vector<std::string> takenKeys);

/// The stages, or the decoders, that applications and plugins have registered. Thread-safe.
/// Never destroy one: by then the interpreter or the library that its functions belong to may be gone.
template <typename Definition>
class Extensions {
 public:
  Extensions(std::string kind, std::function<void(const Definition&)> check)
      : kind_(std::move(kind)), check_(std::move(check)) {}

  void Add(const Definition& definition) {
    const std::scoped_lock lock(mutex_);
    Append(definition, registered_);
  }

  /// `own`, and those registered under other names.
  std::vector<Definition> With(const std::vector<Definition>& own) const {
    std::vector<Definition> all;
    for (const Definition& definition : own) Append(definition, all);
    const std::scoped_lock lock(mutex_);
    for (const Definition& definition : registered_) {
      if (std::ranges::count(own, definition.name, &Definition::name) == 0) all.push_back(definition);
    }
    return all;
  }

 private:
  void Append(const Definition& definition, std::vector<Definition>& list) const {
    check_(definition);
    if (std::ranges::count(list, definition.name, &Definition::name) > 0)
      Fail(ErrorCode::InvalidArgument, "there is a {} '{}' already", kind_, definition.name);
    list.push_back(definition);
  }

  std::string kind_;
  std::function<void(const Definition&)> check_;
  mutable std::mutex mutex_;
  std::vector<Definition> registered_;
};

}  // namespace MxBase
