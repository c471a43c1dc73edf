#include "MxBase/Pipeline/Json.h"

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "MxBase/Core/Fail.h"
#include "MxBase/Pipeline/Calendar.h"

namespace MxBase {
namespace {

using Json = nlohmann::ordered_json;

double Rounded(double value, double steps) {
  return std::round(value * steps) / steps;
}

double Seconds(double value) {
  return Rounded(value, 1e6);
}

// File names need not be UTF-8, but JSON must be.
std::string Dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json JsonOf(const Value& value) {
  if (const auto* flag = value.GetIf<bool>()) return *flag;
  if (const auto* number = value.GetIf<double>()) {
    return *number == std::floor(*number) && std::abs(*number) < 1e15 ? Json(static_cast<int64_t>(*number))
                                                                      : Json(*number);
  }
  if (const auto* numbers = value.GetIf<Value::Numbers>()) return *numbers;
  if (const auto* texts = value.GetIf<Value::Texts>()) return *texts;
  return value.ToString();
}

Json JsonOf(const Object& object) {
  const Box& box = object.box;
  Json json{{"box", {Rounded(box.x0, 100), Rounded(box.y0, 100), Rounded(box.x1, 100), Rounded(box.y1, 100)}},
            {"score", Rounded(object.score, 1e4)},
            {"class_id", object.classId},
            {"label", object.label},
            {"stage", object.stage}};
  if (object.track) json["track"] = *object.track;
  if (!object.with.empty()) json["with"] = object.with;
  if (object.owner) json["owner"] = *object.owner;
  if (object.speed) json["speed"] = Rounded(*object.speed, 100);
  return json;
}

void AddCounts(const std::map<std::string, LineCount>& lines, const std::map<std::string, ZoneCount>& zones,
               Json& json) {
  for (const auto& [name, line] : lines) {
    Json& entry = json["lines"][name] = {{"in", line.in}, {"out", line.out}};
    for (const auto& [label, own] : line.byLabel) entry["classes"][label] = {{"in", own.in}, {"out", own.out}};
  }
  for (const auto& [name, zone] : zones) json["zones"][name] = {{"count", zone.count}, {"entered", zone.entered}};
}

void ReadCounts(const Json& json, SourceSummary& source) {
  const Json lines = json.value("lines", Json::object());
  const Json zones = json.value("zones", Json::object());
  for (const auto& [name, entry] : lines.items()) {
    LineCount& line = source.lines[name] = {{entry.at("in"), entry.at("out")}};
    const Json classes = entry.value("classes", Json::object());
    for (const auto& [label, own] : classes.items()) line.byLabel[label] = {own.at("in"), own.at("out")};
  }
  for (const auto& [name, entry] : zones.items()) source.zones[name] = {entry.at("count"), entry.at("entered")};
}

Json JsonOf(const ResultEvent& event, const Result& result) {
  Json json{{"id", event.id}, {"type", event.type}, {"source", result.source}, {"time", Seconds(result.time)}};
  if (result.timestamp) json["timestamp"] = ToRfc3339(*result.timestamp);
  for (const auto& [key, value] : event.fields.All()) json[key] = JsonOf(value);
  return json;
}

constexpr int kSummaryVersion = 1;
constexpr std::array<std::string_view, 5> kStatuses{"done", "failed", "interrupted", "pending", "running"};

Json JsonOf(const SourceSummary& source) {
  Json json{{"name", source.name},
            {"uri", source.uri},
            {"status", kStatuses.at(static_cast<size_t>(source.status))},
            {"frames", source.frames},
            {"objects", source.objects}};
  if (source.live) json.update({{"dropped", source.dropped}, {"outages", source.outages}});
  if (!source.error.empty()) json["error"] = source.error;
  AddCounts(source.lines, source.zones, json);
  return json;
}

Json JsonOf(const Summary& summary) {
  Json json{{"version", kSummaryVersion},
            {"frames", summary.frames},
            {"objects", summary.objects},
            {"seconds", Seconds(summary.seconds)},
            {"failed", summary.failed},
            {"interrupted", summary.interrupted},
            {"finished_earlier", summary.finishedEarlier},
            {"device_allocations", summary.deviceAllocations},
            {"last_allocation_frame", summary.lastAllocationFrame},
            {"stages", Json::array()},
            {"sources", Json::array()}};
  std::map<std::string, LineCount> lines;
  std::map<std::string, ZoneCount> zones;
  for (const SourceSummary& source : summary.sources) {
    for (const auto& [name, line] : source.lines)
      lines[name] = {{lines[name].in + line.in, lines[name].out + line.out}};
    for (const auto& [name, zone] : source.zones)
      zones[name] = {zones[name].count + zone.count, zones[name].entered + zone.entered};
  }
  AddCounts(lines, zones, json);
  for (const StageSummary& stage : summary.stages) {
    json["stages"].push_back({{"name", stage.name}, {"frames", stage.frames}, {"seconds", Seconds(stage.seconds)}});
  }
  for (const SourceSummary& source : summary.sources) json["sources"].push_back(JsonOf(source));
  return json;
}

// Unlike Json::value, it names the key of a wrong value. Null counts as absent.
template <typename T>
T Field(const Json& json, const char* key, const char* expected, T fallback) {
  const auto found = json.find(key);
  if (found == json.end() || found->is_null()) return fallback;
  try {
    return found->get<T>();
  } catch (const Json::exception&) {
    Fail(ErrorCode::Io, "'{}' must be {}", key, expected);
  }
}

int64_t WholeField(const Json& json, const char* key, double most = 1e9) {
  const double value = Field(json, key, "a number", 0.0);
  if (value < 0 || value > most || value != std::floor(value))
    Fail(ErrorCode::Io, "'{}' must be a whole number from 0 to {}, not {}", key, most, value);
  return static_cast<int64_t>(value);
}

Object ReadObject(const Json& json) {
  const auto box = Field<std::vector<float>>(json, "box", "a list of numbers", {});
  if (box.size() != 4) Fail(ErrorCode::Io, "an object needs a 'box' of four numbers: x0, y0, x1, y1");
  Object object{{box[0], box[1], box[2], box[3]},
                Field(json, "score", "a number", 1.0F),
                static_cast<int>(WholeField(json, "class_id")),
                Field<std::string>(json, "label", "a text", ""),
                Field<std::string>(json, "stage", "a text", "")};
  object.attributes.embedding = Field<std::vector<float>>(json, "embedding", "a list of numbers", {});
  for (const float value : object.embedding) {
    if (!std::isfinite(value)) Fail(ErrorCode::Io, "'embedding' holds a number that is too large");
  }
  return object;
}

}  // namespace

Result ReadResult(std::string_view line) {
  const Json json = Json::parse(line, nullptr, false);
  if (!json.is_object()) Fail(ErrorCode::Io, "the line is no whole JSON object");
  if (!json.contains("frame") || !json.contains("objects") || !json["objects"].is_array())
    Fail(ErrorCode::Io, "the line needs a 'frame' and a list of 'objects'");
  Result result{.source = Field<std::string>(json, "source", "a text", ""),
                .time = Field(json, "time", "a number", std::nan("")),
                .size = {static_cast<int>(WholeField(json, "width")), static_cast<int>(WholeField(json, "height"))}};
  if (!json["frame"].is_null()) result.frame = WholeField(json, "frame", 1e15);
  if (const auto timestamp = Field<std::string>(json, "timestamp", "a text", ""); !timestamp.empty()) {
    result.timestamp = TimeZone("UTC").Parse(timestamp);
    if (!result.timestamp) Fail(ErrorCode::Io, "'timestamp' must be a time such as 2026-03-01T08:00:00Z");
  }
  if (const auto error = Field<std::string>(json, "error", "a text", ""); !error.empty())
    result.error = Error(ErrorCode::Io, error);
  for (const Json& object : json["objects"]) result.objects.push_back(ReadObject(object));
  if (!json.contains("events")) return result;
  for (const Json& event : json["events"])
    result.events.push_back({.type = Field<std::string>(event, "type", "a text", "")});
  return result;
}

std::string ToJson(const Result& result) {
  Json json{{"source", result.source},
            {"frame", result.frame ? Json(*result.frame) : Json()},
            {"time", Seconds(result.time)}};
  if (result.timestamp) json["timestamp"] = ToRfc3339(*result.timestamp);
  if (result.frame) {
    json["width"] = result.size.width;
    json["height"] = result.size.height;
  }
  if (!result.file.empty()) json["file"] = result.file;
  if (!result.tag.empty()) json["tag"] = result.tag;
  if (result.error) json["error"] = result.error->what();
  Json& objects = json["objects"] = Json::array();
  for (const Object& object : result.objects) objects.push_back(JsonOf(object));
  Json& events = json["events"] = Json::array();
  for (const ResultEvent& event : result.events) events.push_back(JsonOf(event, result));
  AddCounts(result.lines, result.zones, json);
  return Dump(json, -1);
}

std::string ToJson(const ResultEvent& event, const Result& result) {
  return Dump(JsonOf(event, result), -1);
}

std::string ToJson(const Summary& summary) {
  return Dump(JsonOf(summary), 1);
}

std::string ToJson(const StoredSummary& stored) {
  Json json = JsonOf(stored.summary);
  json["pipeline"] = stored.pipeline;
  for (Json& source : json["sources"]) {
    const auto bytes = stored.bytes.find(source["name"]);
    source["bytes"] = bytes != stored.bytes.end() ? bytes->second : 0;
  }
  return Dump(json, 1);
}

StoredSummary ReadSummary(const std::string& text) {
  try {
    const Json json = Json::parse(text);
    if (const int version = json.at("version"); version != kSummaryVersion) {
      Fail(ErrorCode::Unsupported, "it has version {}, and this release reads {}", version, kSummaryVersion);
    }
    StoredSummary stored{{}, json.at("pipeline")};
    for (const Json& source : json.at("sources")) {
      // An unknown status counts as the last, which is not done.
      const auto* status = std::find(kStatuses.begin(), kStatuses.end() - 1, source.at("status").get<std::string>());
      stored.summary.sources.push_back({source.at("name"), source.at("uri"),
                                        static_cast<SourceSummary::Status>(status - kStatuses.begin()),
                                        source.value("error", ""), source.at("frames"), source.at("objects")});
      ReadCounts(source, stored.summary.sources.back());
      stored.bytes[source.at("name")] = source.at("bytes");
    }
    return stored;
  } catch (const Json::exception& error) {
    Fail(ErrorCode::Io, "it is damaged, or is no summary: {}", error.what());
  }
}

}  // namespace MxBase
