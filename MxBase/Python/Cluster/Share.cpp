#include "MxBase/Python/Cluster/Share.h"

#include <nlohmann/json.hpp>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Version.h"

namespace MxBase {
namespace {

using Json = nlohmann::ordered_json;

Json JsonOf(const Location& where) {
  return {where.file, where.line, where.column};
}

Location LocationOf(const Json& json) {
  return {json.at(0), json.at(1), json.at(2)};
}

Json JsonOf(const ConfigNode& node) {
  Json children = Json::array();
  for (const ConfigNode& child : node.children) children.push_back(JsonOf(child));
  return {node.kind, JsonOf(node.where), node.text, children, node.key, JsonOf(node.keyWhere)};
}

ConfigNode NodeOf(const Json& json) {
  ConfigNode node{json.at(0), LocationOf(json.at(1)), json.at(2), {}, json.at(4), LocationOf(json.at(5))};
  for (const Json& child : json.at(3)) node.children.push_back(NodeOf(child));
  return node;
}

Json JsonOf(const Value& value) {
  if (const auto* flag = value.GetIf<bool>()) return *flag;
  if (const auto* number = value.GetIf<double>()) return *number;
  if (const auto* numbers = value.GetIf<Value::Numbers>()) return *numbers;
  if (const auto* texts = value.GetIf<Value::Texts>()) return {{"texts", *texts}};
  return value.ToString();
}

Value ValueOf(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number()) return json.get<double>();
  if (json.is_array()) return json.get<Value::Numbers>();
  if (json.is_object()) return json.at("texts").get<Value::Texts>();
  return json.get<std::string>();
}

}  // namespace

// MessagePack, since file names need not be UTF-8.
std::string Pack(const Share& share) {
  const SourceSpec& source = share.source;
  Json json{{"release", MXBASE_VERSION}, {"path", share.path},    {"root", JsonOf(share.root)},
            {"set", share.overrides},    {"name", source.name},   {"group", source.group},
            {"kind", source.kind},       {"uri", source.uri},     {"files", source.files},
            {"live", source.live},       {"keys", Json::object()}};
  for (const auto& [key, value] : source.keys.All()) json["keys"][key] = JsonOf(value);
  std::string bytes;
  Json::to_msgpack(json, bytes);
  return bytes;
}

Share Unpack(const std::string& bytes) {
  const Json json = Json::from_msgpack(bytes);
  if (const std::string release = json.at("release"); release != MXBASE_VERSION)
    Fail(ErrorCode::Unsupported, "the command has MxBase {}, and this node has {}", release, MXBASE_VERSION);
  SourceSpec source{json.at("name"), json.at("group"), json.at("kind"), json.at("uri"), json.at("files")};
  source.live = json.at("live");
  for (const auto& [key, value] : json.at("keys").items()) source.keys.Set(key, ValueOf(value));
  return {json.at("path"), NodeOf(json.at("root")), json.at("set"), std::move(source)};
}

}  // namespace MxBase
