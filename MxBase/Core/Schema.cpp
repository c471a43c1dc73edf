#include "MxBase/Core/Schema.h"

#include <algorithm>
#include <cmath>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"

namespace MxBase {
namespace {

using Type = Param::Type;

[[noreturn]] void Reject(const Param& param, const Value& given, const std::string& expectation) {
  constexpr size_t kLongestEcho = 80;
  Fail(ErrorCode::InvalidArgument, "'{}' must be {}, not '{}'", param.name, expectation,
       given.ToString().substr(0, kLongestEcho));
}

[[noreturn]] void Reject(const Param& param, const Value& given) {
  Reject(param, given, param.Expectation());
}

bool CheckFlag(const Param& param, const Value& given) {
  const std::string text = Lowercase(Trim(given.ToString()));
  if (text == "true" || text == "yes" || text == "on") return true;
  if (text == "false" || text == "no" || text == "off") return false;
  Reject(param, given);
}

double CheckNumber(const Param& param, const Value& given) {
  std::optional<double> number;
  if (const auto* exact = given.GetIf<double>()) number = *exact;
  if (const auto* text = given.GetIf<std::string>()) number = ParseNumber(*text);
  // The usual wording leaves out the bounds that every number has by default.
  if (number && std::abs(*number) > std::numeric_limits<int>::max() && (*number < param.min || *number > param.max)) {
    Reject(param, given, fmt::format("from {} to {}", param.min, param.max));
  }
  const bool whole = param.type == Type::Int || param.type == Type::Ints;
  if (!number || std::isnan(*number) || *number < param.min || *number > param.max ||
      (whole && *number != std::floor(*number))) {
    Reject(param, given);
  }
  return *number;
}

std::string CheckText(const Param& param, const Value& given) {
  const auto* text = given.GetIf<std::string>();
  if (text == nullptr) Reject(param, given);
  // A path or an address would end there, and name something else.
  if (text->find('\0') != std::string::npos) Fail(ErrorCode::InvalidArgument, "'{}' holds a NUL character", param.name);
  if (param.choices.empty()) return *text;
  std::string choice = Lowercase(Trim(*text));
  if (std::ranges::find(param.choices, choice) == param.choices.end()) {
    throw Error(ErrorCode::InvalidArgument, UnknownName(param.name, *text, param.choices));
  }
  return choice;
}

Value CheckList(const Param& param, const Value& given) {
  std::vector<Value> items;
  if (const auto* numbers = given.GetIf<Value::Numbers>()) {
    items.assign(numbers->begin(), numbers->end());
  } else if (const auto* texts = given.GetIf<Value::Texts>()) {
    items.assign(texts->begin(), texts->end());
  } else {
    items.push_back(given);
  }
  const size_t count = param.type == Type::Points ? items.size() / 2 : items.size();
  if (count < param.fewestItems || count > param.mostItems || (param.type == Type::Points && items.size() % 2 != 0))
    Reject(param, given);
  if (param.type == Type::Texts) {
    Value::Texts texts;
    for (const Value& item : items) texts.emplace_back(Trim(CheckText(param, item)));
    return texts;
  }
  Value::Numbers numbers;
  for (const Value& item : items) numbers.push_back(CheckNumber(param, item));
  return numbers;
}

std::string RangeText(const Param& param) {
  if (param.min == std::numeric_limits<int>::min()) return "";
  if (param.max == std::numeric_limits<int>::max()) return fmt::format(" of at least {}", param.min);
  return fmt::format(" from {} to {}", param.min, param.max);
}

std::string CountText(const Param& param) {
  if (param.fewestItems == param.mostItems) return fmt::format("{}", param.fewestItems);
  if (param.mostItems == std::numeric_limits<size_t>::max()) return fmt::format("{} or more", param.fewestItems);
  return fmt::format("{} to {}", param.fewestItems, param.mostItems);
}

}  // namespace

Param::Param(std::string key, Type valueType, std::string description)
    : name(std::move(key)), type(valueType), help(std::move(description)) {}

Param&& Param::Default(Value value) && {
  fallback = std::move(value);
  return std::move(*this);
}

Param&& Param::Required() && {
  required = true;
  return std::move(*this);
}

Param&& Param::Range(double lowest, double highest) && {
  min = lowest;
  max = highest;
  return std::move(*this);
}

Param&& Param::AtLeast(double lowest) && {
  min = lowest;
  return std::move(*this);
}

Param&& Param::Items(size_t fewest, size_t most) && {
  fewestItems = fewest;
  mostItems = most;
  return std::move(*this);
}

Param&& Param::OneOf(std::vector<std::string> names) && {
  choices = std::move(names);
  return std::move(*this);
}

Param&& Param::IsPath() && {
  isPath = true;
  return std::move(*this);
}

Param&& Param::ByName() && {
  byName = true;
  return std::move(*this);
}

Param Param::OfEntry(const std::string& key) const {
  Param entry = *this;
  entry.name = key;
  entry.byName = false;
  return entry;
}

std::string Param::Expectation() const {
  if (byName) return "a map, with " + OfEntry(name).Expectation() + " for each name";
  switch (type) {
    case Type::Flag:
      return "true or false";
    case Type::Int:
      return "a whole number" + RangeText(*this);
    case Type::Number:
      return "a number" + RangeText(*this);
    case Type::Text:
      if (isPath) return "a path";
      return choices.empty() ? "text" : "one of " + Join(choices);
    case Type::Ints:
      return fmt::format("a list of {} whole numbers{}", CountText(*this), RangeText(*this));
    case Type::Numbers:
      return fmt::format("a list of {} numbers{}", CountText(*this), RangeText(*this));

    case Type::Points:
      return fmt::format("a list of {} [x, y] points", CountText(*this));
    case Type::Texts:
      break;
  }
  return fmt::format("a list of {} names", CountText(*this));
}

Value Param::Check(const Value& given) const {
  if (byName) {
    const auto* entries = given.GetIf<Value::Entries>();
    if (entries == nullptr) Fail(ErrorCode::InvalidArgument, "'{}' must be {}", name, Expectation());
    Value::Entries checked = *entries;
    for (auto& [key, value] : checked) value = OfEntry(key).Check(value);
    return checked;
  }
  if (IsList()) return CheckList(*this, given);
  if (type == Type::Flag) return CheckFlag(*this, given);
  if (type == Type::Text) return CheckText(*this, given);
  return CheckNumber(*this, given);
}

const Param* Schema::Find(std::string_view key) const {
  const auto found = std::ranges::find(params, key, &Param::name);
  return found == params.end() ? nullptr : &*found;
}

std::vector<std::string> Schema::Keys() const {
  std::vector<std::string> keys;
  keys.reserve(params.size());
  for (const Param& param : params) keys.push_back(param.name);
  return keys;
}

Params Schema::Complete(const Params& given) const {
  Params complete;
  for (const auto& [key, value] : given.All()) {
    const Param* param = Find(key);
    if (param == nullptr) throw Error(ErrorCode::InvalidArgument, UnknownName("attribute", key, Keys()));
    complete.Set(key, param->Check(value));
  }
  for (const Param& param : params) {
    if (complete.Has(param.name)) continue;
    if (param.required) Fail(ErrorCode::InvalidArgument, "'{}' is missing: {}", param.name, param.Expectation());
    if (param.fallback) complete.Set(param.name, param.Check(*param.fallback));
  }
  return complete;
}

}  // namespace MxBase
