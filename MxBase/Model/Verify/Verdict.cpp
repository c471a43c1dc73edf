#include "MxBase/Model/Verify/Verdict.h"

#include <fmt/core.h>

#include "MxBase/Core/Text.h"

namespace MxBase {

Params With(Params keys, const Params& changes) {
  for (const auto& [key, value] : changes.All()) keys.Set(key, value);
  return keys;
}

Params Changes(const Params& base, const Params& keys) {
  Params changes;
  for (const auto& [key, value] : keys.All()) {
    if (!base.Has(key) || base.All().at(key) != value) changes.Set(key, value);
  }
  return changes;
}

std::string AsYaml(const Value& value) {
  if (const auto* text = value.GetIf<std::string>()) return *text;
  const auto* numbers = value.GetIf<Value::Numbers>();
  if (numbers == nullptr) return value.ToString();
  std::vector<std::string> items;
  for (const double number : *numbers) items.push_back(fmt::format("{}", number));
  return items.size() == 1 ? items[0] : "[" + Join(items) + "]";
}

}  // namespace MxBase
