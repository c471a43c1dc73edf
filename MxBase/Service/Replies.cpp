#include "MxBase/Service/Replies.h"

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "MxBase/Core/Text.h"
#include "MxBase/Core/Url.h"
#include "MxBase/Core/Version.h"
#include "MxBase/Pipeline/Results/Calendar.h"
#include "MxBase/Pipeline/Results/LinesJson.h"

namespace MxBase::Service {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kJsonType = "application/json";
constexpr std::array kServiceStates{"starting", "running", "reloading", "stopping"};
constexpr std::array kSourceStates{"pending", "running", "down", "done", "failed"};
constexpr std::array kOrigins{"file", "api", "stage"};

std::string Dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Reply ReplyOf(const Json& json, int status = 200) {
  return {status, kJsonType, Dump(json) + "\n"};
}

double Short(double value) {
  return std::round(value * 1e4) / 1e4;
}

double Ratio(double value, double per) {
  return per > 0 ? Short(value / per) : 0;
}

Json FiguresOf(const Frame& frame) {
  Json figures = Json::array();
  for (const auto& outlines : frame.attachments.Get<Outlines>().ofStages) {
    for (const Outline& outline : *outlines) {
      Json points = Json::array();
      for (const Point& point : outline.points)
        points.push_back({Ratio(point.x, frame.size.width), Ratio(point.y, frame.size.height)});
      figures.push_back({{"name", outline.name}, {"kind", points.size() == 2 ? "line" : "zone"}, {"points", points}});
    }
  }
  return figures;
}

Json JsonOf(const SourceView& view) {
  const SourceSummary& source = view.summary;
  Json json{{"name", source.name},
            {"uri", source.uri},
            {"origin", kOrigins.at(static_cast<size_t>(view.origin))},
            {"state", kSourceStates.at(static_cast<size_t>(view.state))},
            {"live", source.live},
            {"frames", source.frames},
            {"objects", source.objects},
            {"asleep", source.asleep},
            {"dropped", source.dropped},
            {"outages", source.outages},
            {"fps", Short(view.fps)},
            {"present", Json::object()},
            {"lines", JsonOfLines<Json>(source.lines)},
            {"zones", Json::object()},
            {"figures", view.latest ? FiguresOf(*view.latest) : Json::array()}};
  if (!source.error.empty()) json["error"] = WithoutPasswords(source.error);
  for (const auto& [name, zone] : source.zones)
    json["zones"][name] = {{"count", zone.count}, {"entered", zone.entered}};
  if (!view.latest) return json;
  json["width"] = view.latest->size.width;
  json["height"] = view.latest->size.height;
  Json& present = json["present"];
  for (const Object& object : view.latest->objects) {
    if (!view.latest->tracked || object.track || object.owner)
      present[object.label] = present.value(object.label, 0) + 1;
  }
  return json;
}

}  // namespace

Reply ErrorReply(int status, const std::string& message) {
  Reply reply = ReplyOf({{"error", WithoutPasswords(message)}}, status);
  if (status == 401) reply.headers["WWW-Authenticate"] = "Bearer";
  return reply;
}

Reply HealthReply(ServiceState state, bool diskLow) {
  const bool healthy = !diskLow && (state == ServiceState::Running || state == ServiceState::Reloading);
  Json json{{"state", kServiceStates.at(static_cast<size_t>(state))}};
  if (diskLow) json["disk_low"] = true;
  return ReplyOf(json, healthy ? 200 : 503);
}

Reply SessionReply(bool tokenRequired, bool authenticated) {
  return ReplyOf({{"token_required", tokenRequired}, {"authenticated", authenticated}});
}

Reply PipelineReply(const PipelineView& pipeline, const SourcePolicy& policy) {
  const Timings& recent = pipeline.recent;
  Json stages = Json::array();
  for (size_t i = 0; i < pipeline.stages.size(); ++i) {
    const PipelineView::Stage& stage = pipeline.stages[i];
    const Timings::OfStage& lately = recent.stages[i];
    stages.push_back({{"name", stage.name},
                      {"type", stage.type},
                      {"inputs", stage.inputs},
                      {"sources", stage.sources},
                      {"frames", pipeline.total.stages[i].frames},
                      {"seconds", Short(pipeline.total.stages[i].seconds)},
                      {"ms_per_frame", Ratio(1000 * lately.seconds, static_cast<double>(lately.frames))},
                      {"load", Ratio(lately.seconds, recent.seconds)}});
  }
  const auto latency = [&](double share) { return Short(1000 * recent.latency.Quantile(share)); };
  return ReplyOf({{"file", pipeline.file},
                  {"version", MXBASE_VERSION},
                  {"state", kServiceStates.at(static_cast<size_t>(pipeline.state))},
                  {"generation", pipeline.generation},
                  {"started", ToRfc3339(pipeline.started)},
                  {"seconds", Short(pipeline.total.seconds)},
                  {"frames", pipeline.total.frames},
                  {"dropped", pipeline.total.dropped},
                  {"fps", Ratio(static_cast<double>(recent.frames), recent.seconds)},
                  {"latency_ms", {{"p50", latency(0.5)}, {"p95", latency(0.95)}, {"p99", latency(0.99)}}},
                  {"workers", pipeline.workers},
                  {"stages", stages},
                  {"allowed", {{"schemes", policy.Schemes()}, {"folders", policy.Folders()}}}});
}

Reply SourceReply(const SourceView& source) {
  return ReplyOf(JsonOf(source));
}

Reply SourcesReply(const std::vector<SourceView>& sources) {
  Json list = Json::array();
  for (const SourceView& source : sources) list.push_back(JsonOf(source));
  return ReplyOf({{"sources", list}});
}

Reply CountsReply(const CountHistory::Window& window, const std::vector<CountHistory::Series>& all) {
  Json list = Json::array();
  for (const CountHistory::Series& series : all) {
    list.push_back({{"source", series.source},
                    {"kind", series.zone ? "zone" : "line"},
                    {"name", series.name},
                    {"in", series.in},
                    {"out", series.out}});
    if (series.zone) list.back()["peak"] = series.peak;
  }
  const Timestamp start{std::chrono::seconds(window.start)};
  return ReplyOf({{"start", ToRfc3339(start)}, {"interval", window.interval}, {"series", list}});
}

Reply EventsReply(const std::vector<std::string>& events) {
  return {200, kJsonType, fmt::format("{{\"events\":[{}]}}\n", Join(events, ","))};
}

EventLog::Event DescribeEvent(const std::string& json, int64_t sequence, bool restored) {
  Json event = Json::parse(json);
  event["sequence"] = sequence;
  const std::string now = ToRfc3339(std::chrono::system_clock::now());
  event["received"] = restored ? event.value("timestamp", now) : now;
  for (const std::string key : {"clip", "snapshot"}) {
    if (event.contains(key) && event[key].is_string())
      event[key + "_url"] = "/api/v1/files/" + PercentEncoded(event[key].get<std::string>(), "/");
  }
  const auto text = [&](const char* key) { return event[key].is_string() ? event[key].get<std::string>() : ""; };
  return {sequence, text("source"), text("type"), Dump(event)};
}

Params FieldsOf(const Request& request) {
  // No form can send this type, and another site's script would have to ask first.
  const std::string type = Lowercase(request.Header("content-type"));
  if (Trim(std::string_view(type).substr(0, type.find(';'))) != kJsonType)
    Refuse(415, "the Content-Type must be {}", kJsonType);
  const auto isFlat = [](int depth, Json::parse_event_t, Json&) {
    if (depth > 1) Refuse(400, "the body's values must be texts, numbers or flags");
    return true;
  };
  // The parser's own messages would quote the body, and so a password.
  const Json json = Json::parse(request.body, isFlat, false);
  if (!json.is_object()) Refuse(400, "the body must be a JSON object");
  Params fields;
  for (const auto& [key, value] : json.items()) {
    if (value.is_structured() || value.is_null()) Refuse(400, "'{}' must be a text, a number or a flag", key);
    fields.Set(key, value.is_string() ? value.get<std::string>() : value.dump());
  }
  return fields;
}

std::string AsUtf8(const std::string& text) {
  return IsUtf8(text) ? text : Json::parse(Dump(text)).get<std::string>();
}

}  // namespace MxBase::Service
