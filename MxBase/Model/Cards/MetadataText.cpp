#include "MxBase/Model/Cards/MetadataText.h"

#include <nlohmann/json.hpp>

#include "MxBase/Core/Error.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Core/Yaml.h"

namespace MxBase {
namespace {

// Python's literals are YAML, except that YAML knows escapes only between double quotes.
std::string WithDoubleQuotes(std::string_view python) {
  std::string yaml;
  char quote = 0;
  for (size_t i = 0; i < python.size(); ++i) {
    const char letter = python[i];
    if (quote != 0 && letter == '\\' && i + 1 < python.size()) {
      if (python[++i] != '\'') yaml += '\\';
      yaml += python[i];
    } else if (quote == 0 ? letter == '\'' || letter == '"' : letter == quote) {
      quote = quote == 0 ? letter : '\0';
      yaml += '"';
    } else {
      if (letter == '"') yaml += '\\';
      yaml += letter;
    }
  }
  return yaml;
}

std::string InPython(const ConfigNode& node, bool quoted) {
  if (node.text == "true" || node.text == "false") return node.text == "true" ? "True" : "False";
  if (node.children.empty()) return quoted ? QuoteForYaml(node.text) : node.text;
  const bool isMap = node.kind == ConfigNode::Kind::Map;
  std::vector<std::string> items;
  for (const ConfigNode& child : node.children)
    items.push_back((isMap ? "'" + child.key + "': " : "") + InPython(child, true));
  return isMap ? "{" + Join(items) + "}" : "[" + Join(items) + "]";
}

}  // namespace

std::map<std::string, std::string> MetadataBeside(const std::filesystem::path& weights) {
  const std::filesystem::path path = weights.parent_path() / "metadata.yaml";
  if (Lowercase(weights.extension().string()) != ".xml" || !exists(path)) return {};
  Diagnostics diagnostics;
  const ConfigNode root = ReadYamlFile(path, diagnostics);
  diagnostics.ThrowIfAny();
  std::map<std::string, std::string> metadata;
  for (const ConfigNode& child : root.children) metadata[child.key] = InPython(child, false);
  return metadata;
}

std::optional<std::vector<std::string>> ReadPythonList(std::string_view text) {
  if (text.size() > Limits::kTextFileBytes) return std::nullopt;
  ConfigNode root;
  try {
    Diagnostics diagnostics;
    root = ParseYaml(WithDoubleQuotes(text), "metadata", diagnostics);
    diagnostics.ThrowIfAny();
  } catch (const Error&) {
    return std::nullopt;
  }
  if (root.children.empty()) return std::nullopt;
  std::vector<std::string> items(root.children.size());
  for (size_t i = 0; i < items.size(); ++i) {
    const ConfigNode& child = root.children[i];
    const double place =
        root.kind == ConfigNode::Kind::Map ? ParseNumber(child.key).value_or(-1) : static_cast<double>(i);
    if (child.kind != ConfigNode::Kind::Scalar || place < 0 || place >= static_cast<double>(items.size())) {
      return std::nullopt;
    }
    items[static_cast<size_t>(place)] = child.text;
  }
  return items;
}

std::string QuoteForYaml(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace MxBase
