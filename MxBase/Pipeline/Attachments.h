#pragma once

#include <any>
#include <map>
#include <optional>
#include <typeindex>

namespace MxBase {

/// What stages hand to each other: at most one value of each type, which must be copyable. Where branches join, the
/// first input's values go on. A type with a method `void Join(const T&)` takes in those of the other inputs too.
class Attachments {
 public:
  /// Null if there is none.
  template <typename T>
  const T* Find() const {
    const auto found = entries_.find(typeid(T));
    return found != entries_.end() ? std::any_cast<T>(&found->second.value) : nullptr;
  }

  /// An empty one if there is none.
  template <typename T>
  const T& Get() const {
    static const T none{};
    const T* found = Find<T>();
    return found != nullptr ? *found : none;
  }

  /// Adds an empty one if there is none.
  template <typename T>
  T& Edit() {
    Entry& entry = entries_[typeid(T)];
    if (!entry.value.has_value()) entry = {T{}, &JoinOne<T>};
    return std::any_cast<T&>(entry.value);
  }

  /// Removes it, if there is one.
  template <typename T>
  std::optional<T> Take() {
    auto taken = entries_.extract(typeid(T));
    return taken ? std::optional(std::any_cast<T>(std::move(taken.mapped().value))) : std::nullopt;
  }

  /// The rest is for the library's own use.
  void Join(const Attachments& other) {
    for (const auto& [type, entry] : other.entries_) entry.join(other, *this);
  }
  void Overwrite(const Attachments& newer) {
    for (const auto& [type, entry] : newer.entries_) entries_[type] = entry;
  }

 private:
  struct Entry {
    std::any value;
    void (*join)(const Attachments& other, Attachments& into) = nullptr;
  };

  template <typename T>
  static void JoinOne([[maybe_unused]] const Attachments& other, [[maybe_unused]] Attachments& into) {
    if constexpr (requires(T& own, const T& theirs) { own.Join(theirs); }) into.Edit<T>().Join(other.Get<T>());
  }

  std::map<std::type_index, Entry> entries_;
};

}  // namespace MxBase
