#include "MxBase/Core/Params.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"

namespace MxBase {
namespace {

template <typename T>
const T& Lookup(const Params::Map& values, std::string_view name) {
  const auto found = values.find(name);
  if (found == values.end()) Fail(ErrorCode::InvalidArgument, "'{}' is not set", name);
  const T* value = found->second.GetIf<T>();
  if (value == nullptr) Fail(ErrorCode::InvalidArgument, "'{}' has the wrong type: {}", name, found->second.ToString());
  return *value;
}

}  // namespace

Value::Value(const Params& map) : value_(Entries()) {
  for (const auto& [name, value] : map.All()) std::get<Entries>(value_).push_back({name, value});
}

std::string Value::ToString() const {
  if (const auto* flag = GetIf<bool>()) return *flag ? "true" : "false";
  if (const auto* number = GetIf<double>()) return fmt::format("{}", *number);
  if (const auto* text = GetIf<std::string>()) return *text;
  if (const auto* texts = GetIf<Texts>()) return fmt::format("[{}]", Join(*texts));
  Texts items;
  if (const auto* entries = GetIf<Entries>()) {
    for (const auto& [name, value] : *entries) items.push_back(name + ": " + value.ToString());
    return fmt::format("{{{}}}", Join(items));
  }
  for (const double number : std::get<Numbers>(value_)) items.push_back(fmt::format("{}", number));
  return fmt::format("[{}]", Join(items));
}

bool Params::Flag(std::string_view name) const {
  return Lookup<bool>(values_, name);
}

int Params::Int(std::string_view name) const {
  return static_cast<int>(Number(name));
}

double Params::Number(std::string_view name) const {
  return Lookup<double>(values_, name);
}

const std::string& Params::Text(std::string_view name) const {
  return Lookup<std::string>(values_, name);
}

const Value::Numbers& Params::Numbers(std::string_view name) const {
  return Lookup<Value::Numbers>(values_, name);
}

const Value::Entries& Params::Entries(std::string_view name) const {
  return Lookup<Value::Entries>(values_, name);
}

const Value::Texts& Params::Texts(std::string_view name) const {
  return Lookup<Value::Texts>(values_, name);
}

}  // namespace MxBase
