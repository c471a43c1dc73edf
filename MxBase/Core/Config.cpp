#include "MxBase/Core/Config.h"

#include <algorithm>
#include <cstdlib>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Core/Url.h"

namespace MxBase {
namespace {

using Kind = ConfigNode::Kind;

constexpr size_t kMostMistakesListed = 100;

Value ToValue(const ConfigNode& node, const Param& param) {
  const auto isScalar = [](const ConfigNode& item) { return item.kind == Kind::Scalar; };
  const auto isPoint = [&](const ConfigNode& item) {
    return item.kind == Kind::List && item.children.size() == 2 && std::ranges::all_of(item.children, isScalar);
  };
  if (node.kind == Kind::Scalar) return node.text;
  if (node.kind == Kind::List && param.type == Param::Type::Points && std::ranges::all_of(node.children, isPoint)) {
    Value::Texts numbers;
    for (const ConfigNode& point : node.children)
      numbers.insert(numbers.end(), {point.children[0].text, point.children[1].text});
    return numbers;
  }
  if (node.kind == Kind::List && param.IsList() && (param.type != Param::Type::Points || node.fromCode) &&
      std::ranges::all_of(node.children, isScalar)) {
    Value::Texts items;
    for (const ConfigNode& item : node.children) items.push_back(item.text);
    return items;
  }
  const char* found = node.kind == Kind::Null   ? "but it is empty"
                      : node.kind == Kind::List ? "not this list"
                                                : "not a map; put text that starts with '{' in quotes";
  Fail(ErrorCode::InvalidArgument, "'{}' must be {}, {}", param.name, param.Expectation(), found);
}

Value ReadEntries(const ConfigNode& map, const Param& param, Diagnostics& diagnostics) {
  if (map.kind != Kind::Map) Fail(ErrorCode::InvalidArgument, "'{}' must be {}", param.name, param.Expectation());
  Value::Entries entries;
  for (const ConfigNode& entry : map.children) {
    const Param one = param.OfEntry(entry.key);
    diagnostics.Attempt(entry.keyWhere, [&] { entries.push_back({entry.key, one.Check(ToValue(entry, one))}); });
  }
  return entries;
}

std::string Expand(const ConfigNode& node, Diagnostics& diagnostics) {
  std::string_view text = node.text;
  const Location& where = node.where;
  // What looks like a name amid a password may be a part of it.
  const bool secret =
      (node.key == "password" || node.key == "token") && !(text.starts_with("${") && text.ends_with('}'));
  std::string expanded;
  for (size_t start = text.find("${"); start != std::string_view::npos; start = text.find("${")) {
    if (start > 0 && text[start - 1] == '$') {
      expanded.append(text.substr(0, start)).push_back('{');
      text.remove_prefix(start + 2);
      continue;
    }
    const size_t end = text.find('}', start);
    if (end == std::string_view::npos) {
      diagnostics.Add(where, "'${' has no closing '}'; write '$${' for a plain '${'");
      break;
    }
    const std::string name(text.substr(start + 2, end - start - 2));
    const char* value = std::getenv(name.c_str());
    if (value == nullptr) {
      diagnostics.Add(where, secret ? "an environment variable in it is not set; write '$${' for a plain '${'"
                                    : fmt::format("the environment variable '{}' is not set", name));
    }
    expanded.append(text.substr(0, start)).append(value != nullptr ? value : "");
    text.remove_prefix(end + 1);
  }
  return expanded.append(text);
}

}  // namespace

std::string Location::ToString() const {
  return line == 0 ? file : fmt::format("{}:{}:{}", file, line, column);
}

void Diagnostics::Add(const Location& where, const std::string& message) {
  AddEntry({where.line, fmt::format("{}: {}", WithoutPasswords(where.ToString()), WithoutPasswords(message))});
}

void Diagnostics::AddCurrentError(const Location& where) {
  const Error error = CurrentError();
  if (error.Code() == ErrorCode::Config) {
    AddEntry({where.line, error.what()});
  } else {
    Add(where, error.what());
  }
}

bool Diagnostics::Attempt(const Location& where, const std::function<void()>& step) {
  try {
    step();
    return true;
  } catch (...) {
    AddCurrentError(where);
    return false;
  }
}

void Diagnostics::AddEntry(Entry entry) {
  ++count_;
  // The stages that one shorthand expands to find the same mistake.
  const bool repeated = std::ranges::find(entries_, entry.text, &Entry::text) != entries_.end();
  if (!repeated && entries_.size() < kMostMistakesListed) entries_.push_back(std::move(entry));
}

void Diagnostics::ThrowIfAny() const {
  if (entries_.empty()) return;
  std::vector<Entry> sorted = entries_;
  std::ranges::stable_sort(sorted, {}, &Entry::line);
  std::vector<std::string> lines;
  lines.reserve(sorted.size());
  for (Entry& entry : sorted) lines.push_back(std::move(entry.text));
  if (lines.size() == kMostMistakesListed) lines.emplace_back("(further mistakes are not listed)");
  throw Error(ErrorCode::Config, Join(lines, "\n"));
}

ConfigNode ConfigNode::Of(const Value& value, const Location& where) {
  ConfigNode node{.kind = Kind::List, .where = where, .fromCode = true};
  if (const auto* numbers = value.GetIf<Value::Numbers>()) {
    for (const double number : *numbers) node.children.push_back(Of(number, where));
  } else if (const auto* texts = value.GetIf<Value::Texts>()) {
    for (const std::string& text : *texts) node.children.push_back(Of(text, where));
  } else if (const auto* entries = value.GetIf<Value::Entries>()) {
    node.kind = Kind::Map;
    for (const auto& [name, entry] : *entries) node.Set(name, Of(entry, where));
  } else {
    node.kind = Kind::Scalar;
    node.text = value.ToString();
  }
  return node;
}

const ConfigNode* ConfigNode::Find(std::string_view name) const {
  if (kind != Kind::Map) return nullptr;
  const auto found = std::ranges::find(children, name, &ConfigNode::key);
  return found == children.end() ? nullptr : &*found;
}

ConfigNode* ConfigNode::Find(std::string_view name) {
  return const_cast<ConfigNode*>(std::as_const(*this).Find(name));
}

std::string ConfigNode::TextOf(std::string_view name) const {
  const ConfigNode* child = Find(name);
  return child != nullptr ? std::string(Trim(child->text)) : "";
}

void ConfigNode::Set(const std::string& name, ConfigNode value) {
  value.key = name;
  value.keyWhere = value.where;
  if (ConfigNode* existing = Find(name)) {
    *existing = std::move(value);
  } else {
    children.push_back(std::move(value));
  }
}

const Location& ConfigNode::Where(std::string_view name) const {
  const ConfigNode* child = Find(name);
  return child != nullptr ? child->where : where;
}

Value ReadValue(const ConfigNode& node, const Param& param) {
  return param.Check(ToValue(node, param));
}

Params ReadParams(const ConfigNode& map, const Schema& schema, Diagnostics& diagnostics,
                  const std::vector<std::string>& nestedKeys) {
  Params params;
  for (const Param& param : schema.params) {
    if (param.fallback) params.Set(param.name, param.Check(*param.fallback));
  }
  if (map.kind != Kind::Map && map.kind != Kind::Null) {
    diagnostics.Add(map.where, fmt::format("{} must be a map of 'key: value' pairs", schema.name));
    return params;
  }
  std::vector<std::string> keys = schema.Keys();
  keys.insert(keys.end(), nestedKeys.begin(), nestedKeys.end());
  for (const ConfigNode& child : map.children) {
    if (const Param* param = schema.Find(child.key)) {
      diagnostics.Attempt(child.kind == Kind::Null ? child.keyWhere : child.where, [&] {
        params.Set(child.key, param->byName ? ReadEntries(child, *param, diagnostics) : ReadValue(child, *param));
      });
    } else if (std::ranges::find(nestedKeys, child.key) == nestedKeys.end()) {
      // In `{password: ab,cd}` the rest of the password reads as a key.
      const ConfigNode* password = map.Find("password");
      const bool mayBeSecret = password != nullptr && password < &child && password->where.line == child.keyWhere.line;
      diagnostics.Add(child.keyWhere, mayBeSecret ? "unknown key after the password; put a password with ',' in quotes"
                                                  : UnknownName(schema.name + " key", child.key, keys));
    }
  }
  for (const Param& param : schema.params) {
    if (param.required && map.Find(param.name) == nullptr) {
      diagnostics.Add(map.where, fmt::format("{} needs the key '{}'. {}", schema.name, param.name, param.help));
    }
  }
  return params;
}

void ExpandVariables(ConfigNode& node, Diagnostics& diagnostics) {
  if (node.kind == Kind::Scalar && !node.fromCode) node.text = Expand(node, diagnostics);
  for (ConfigNode& child : node.children) ExpandVariables(child, diagnostics);
}

}  // namespace MxBase
