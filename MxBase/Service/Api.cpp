#include "MxBase/Service/Api.h"

#include <algorithm>
#include <ctime>
#include <limits>

#include "MxBase/Core/Text.h"
#include "MxBase/Core/Url.h"
#include "MxBase/Service/Files.h"
#include "MxBase/Service/Metrics.h"
#include "MxBase/Service/Replies.h"

namespace MxBase::Service {
namespace {

constexpr int64_t kWidest = 16384;
constexpr int64_t kLastSequence = std::numeric_limits<int64_t>::max();

// Gives what the wildcard matched: one part for `*`, and all the rest for `**`.
std::optional<std::string> Match(std::string_view pattern, const std::vector<std::string>& path) {
  const std::vector<std::string> parts = Split(pattern, '/');
  std::string name;
  for (size_t i = 0; i < std::min(parts.size(), path.size()); ++i) {
    if (parts[i] == "**") return Join({path.begin() + static_cast<ptrdiff_t>(i), path.end()}, "/");
    if (parts[i] != "*" && parts[i] != path[i]) return std::nullopt;
    if (parts[i] == "*") name = path[i];
  }
  return parts.size() == path.size() ? std::optional(name) : std::nullopt;
}

EventLog::Filter FilterOf(const Request& request) {
  return {request.Parameter("source"), request.Parameter("type")};
}

Reply StreamReply(std::string type, Reply::Stream stream) {
  // The header keeps nginx from holding the stream back.
  return {.type = std::move(type), .headers = {{"X-Accel-Buffering", "no"}}, .stream = std::move(stream)};
}

}  // namespace

struct Api::Route {
  struct Call {
    Api& api;
    Supervisor& supervisor;
    const Request& request;
    const std::string& name;
  };
  enum class Who { Authenticated, Anyone };

  std::string_view method;
  std::string_view pattern;
  Reply (*answer)(const Call&);
  Who who = Who::Authenticated;
};

const std::vector<Api::Route>& Api::Routes() {
  using Call = const Route::Call&;
  using enum Route::Who;
  static const std::vector<Route> routes{
      {"GET", "healthz", [](Call c) { return HealthReply(c.supervisor.State(), c.supervisor.DiskIsLow()); }, Anyone},
      {"GET", "metrics", [](Call c) { return MetricsReply(c.supervisor); }},
      {"GET", "api/v1/session",
       [](Call c) { return SessionReply(c.api.access_.NeedsToken(), c.api.access_.IsAuthenticated(c.request)); },
       Anyone},
      {"POST", "api/v1/session", [](Call c) { return c.api.LogIn(c.request); }, Anyone},
      {"DELETE", "api/v1/session",
       [](Call c) { return Reply{.status = 204, .headers = {{"Set-Cookie", Access::LogOut(c.request)}}}; }, Anyone},
      {"GET", "api/v1/pipeline", [](Call c) { return c.api.GetPipeline(); }},
      {"POST", "api/v1/reload",
       [](Call c) {
         c.supervisor.Reload();
         return c.api.GetPipeline();
       }},
      {"GET", "api/v1/sources", [](Call c) { return SourcesReply(c.supervisor.Sources()); }},
      {"POST", "api/v1/sources", [](Call c) { return c.api.AddSource(c.request); }},
      {"GET", "api/v1/sources/*", [](Call c) { return c.api.GetSource(c.name); }},
      {"DELETE", "api/v1/sources/*",
       [](Call c) {
         c.supervisor.RemoveSource(c.name);
         return Reply{204};
       }},
      {"GET", "api/v1/sources/*/snapshot.jpg", [](Call c) { return c.api.GetSnapshot(c.request, c.name); }},
      {"GET", "api/v1/sources/*/preview.mjpg", [](Call c) { return c.api.StreamPreviews(c.request, c.name); }},
      {"GET", "api/v1/previews", [](Call c) { return c.api.StreamPreviews(c.request, std::nullopt); }},
      {"GET", "api/v1/counts", [](Call c) { return c.api.GetCounts(c.request); }},
      {"GET", "api/v1/events", [](Call c) { return c.api.ListEvents(c.request); }},
      {"GET", "api/v1/events/stream", [](Call c) { return c.api.StreamEvents(c.request); }},
      {"GET", "api/v1/files/**",
       [](Call c) { return MediaFileReply(c.supervisor.OutputFolder(), c.name, c.request.Header("range")); }}};
  return routes;
}

Reply Api::Answer(const Request& request) {
  access_.CheckSite(request);
  std::vector<std::string> methods;
  for (const Route& route : Routes()) {
    const std::optional<std::string> name = Match(route.pattern, request.path);
    if (!name) continue;
    methods.emplace_back(route.method);
    if (route.method != request.method) continue;
    if (route.who != Route::Who::Anyone && !access_.IsAuthenticated(request))
      Refuse(401, "this needs the token, as in 'Authorization: Bearer TOKEN'");
    return route.answer({*this, supervisor_, request, *name});
  }
  if (std::optional<Reply> file = EmbeddedFileReply(Join(request.path, "/"))) {
    if (request.method == "GET") return *std::move(file);
    methods.emplace_back("GET");
  }
  if (methods.empty()) Refuse(404, "there is no such route; /openapi.yaml lists them");
  Reply refusal = ErrorReply(405, "this route takes " + Join(methods));
  refusal.headers["Allow"] = Join(methods);
  return refusal;
}

Reply Api::LogIn(const Request& request) const {
  const Params fields = FieldsOf(request);
  if (!fields.Has("token")) Refuse(400, "the body needs a 'token'");
  Reply reply = SessionReply(access_.NeedsToken(), true);
  reply.headers["Set-Cookie"] = access_.LogIn(request, std::string(Trim(fields.Text("token"))));
  return reply;
}

Reply Api::GetPipeline() const {
  return PipelineReply(supervisor_.View(), supervisor_.Policy());
}

void Api::NeedSource(const std::string& name) const {
  if (!supervisor_.GetSourceTable().OriginOf(name)) Refuse(404, "there is no source named '{}'", name);
}

Reply Api::GetSource(const std::string& name) const {
  for (const SourceView& source : supervisor_.Sources()) {
    if (source.summary.name == name) return SourceReply(source);
  }
  Refuse(404, "there is no source named '{}'", name);
}

Reply Api::AddSource(const Request& request) {
  const Params fields = FieldsOf(request);
  Params keys;
  for (const auto& [key, value] : fields.All()) {
    if (key != "name") keys.Set(key, value);
  }
  const std::string name = fields.Has("name") ? fields.Text("name") : "";
  supervisor_.AddSource(name, keys);
  Reply reply = GetSource(name);
  reply.status = 201;
  reply.headers["Location"] = "/api/v1/sources/" + PercentEncoded(name);
  return reply;
}

Reply Api::GetSnapshot(const Request& request, const std::string& name) {
  NeedSource(name);
  const std::string annotated = request.Parameter("annotated");
  if (!annotated.empty() && annotated != "true" && annotated != "false")
    Refuse(400, "'annotated' must be true or false");
  const int64_t width = request.Integer("width", 1, kWidest).value_or(kWidest);
  const Previews::Jpeg jpeg = supervisor_.GetPreviews().Get(name, width, annotated == "true");
  if (!jpeg) Refuse(404, "'{}' has no picture", name);
  return {200, "image/jpeg", *jpeg};
}

Reply Api::StreamPreviews(const Request& request, const std::optional<std::string>& name) {
  const int64_t width = request.Integer("width", 1, kWidest).value_or(640);
  std::vector<std::string> sources;
  if (name) {
    NeedSource(*name);
    sources = {*name};
  }
  for (const auto& [key, value] : request.query) {
    if (key == "source" && !name) sources.push_back(value);
  }
  return StreamReply(fmt::format("multipart/{}; boundary=frame", name ? "x-mixed-replace" : "mixed"),
                     supervisor_.GetPreviews().Stream(sources, width, name.has_value()));
}

Reply Api::GetCounts(const Request& request) const {
  constexpr int64_t kStep = CountHistory::kResolution;
  const int64_t interval = request.Integer("interval", kStep, 86400).value_or(60);
  if (interval % kStep != 0) Refuse(400, "'interval' must be a multiple of {}", kStep);
  const int64_t buckets = request.Integer("buckets", 1, 1440).value_or(60);
  const CountHistory::Window window{(std::time(nullptr) / interval - buckets + 1) * interval, interval, buckets};
  return CountsReply(window, supervisor_.GetSourceTable().Counts(request.Parameter("source"), window));
}

Reply Api::ListEvents(const Request& request) const {
  const int64_t before = request.Integer("before", 0, kLastSequence).value_or(kLastSequence);
  const int64_t limit = request.Integer("limit", 1, 1000).value_or(100);
  return EventsReply(supervisor_.Events().Before(before, FilterOf(request), limit));
}

Reply Api::StreamEvents(const Request& request) const {
  const EventLog& events = supervisor_.Events();
  const int64_t after = ParseInteger(request.Header("last-event-id"))
                            .value_or(request.Integer("after", 0, kLastSequence).value_or(events.LastSequence()));
  return StreamReply("text/event-stream", events.Stream(after, FilterOf(request)));
}

}  // namespace MxBase::Service
