#include "MxBase/Python/Cluster/ShareRun.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Pipeline/Graph/Contracts.h"
#include "MxBase/Pipeline/Results/LinesJson.h"

namespace MxBase {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kCountersVersion = 1;

void SaveCounters(const Totals& reached, const std::filesystem::path& path) {
  const Json json{{"version", kCountersVersion},
                  {"last_track", reached.lastTrack},
                  {"lines", JsonOfLines<Json>(reached.lines)},
                  {"zones", reached.zones}};
  AtomicFile file(path);
  file.File().Write(json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
  file.Commit();
}

Totals ReadCounters(const std::filesystem::path& path) {
  if (!exists(path)) return {};
  try {
    const Json json = Json::parse(ReadFile(path, Limits::kSummaryBytes));
    if (const int version = json.at("version"); version != kCountersVersion) {
      Fail(ErrorCode::Unsupported, "'{}' has version {}, and this release reads {}", path.string(), version,
           kCountersVersion);
    }
    return {json.at("last_track"), LinesOfJson(json.at("lines")),
            json.value("zones", std::map<std::string, int64_t>())};
  } catch (const Json::exception&) {
    Fail(ErrorCode::Io, "'{}' is damaged; remove it to count from 0", path.string());
  }
}

}  // namespace

ShareRun::ShareRun(Share share, PipelineOptions options) : source_(share.source.name) {
  options.overrides.insert(options.overrides.begin(), share.overrides.begin(), share.overrides.end());
  Diagnostics diagnostics;
  runner_ = std::make_unique<Runner>(std::move(share.root), share.path, options, diagnostics);
  runner_->LeaveFolderUnlocked();  // A predecessor on a node that hangs would keep it.
  CheckedPipeline& checked = runner_->GetChecked();
  checked.sources = {std::move(share.source)};
  CheckContracts(checked.graph, checked.sources, diagnostics);
  diagnostics.ThrowIfAny();
}

void ShareRun::KeepCounters(const std::filesystem::path& file) {
  Totals earlier = ReadCounters(file);
  runner_->GoOnFrom(source_, earlier);
  runner_->OnResult([file, reached = std::move(earlier)](const Result& result) mutable {
    const int64_t lastTrack = reached.lastTrack;
    for (const Object& object : result.objects)
      reached.lastTrack = std::max(reached.lastTrack, object.track.value_or(0));
    for (const ResultEvent& event : result.events) {
      // A filter may have hidden its object.
      if (const auto track = event.fields.All().find("track"); track != event.fields.All().end()) {
        if (const auto* number = track->second.GetIf<double>())
          reached.lastTrack = std::max(reached.lastTrack, static_cast<int64_t>(*number));
      }
    }
    if (result.events.empty() && reached.lastTrack == lastTrack) return;
    for (const auto& [name, line] : result.lines) reached.lines[name] = line;
    for (const auto& [name, zone] : result.zones) reached.zones[name] = zone.entered;
    SaveCounters(reached, file);
  });
  runner_->GetChecked().showsPictures = false;
}

std::string ShareRun::Run() {
  return ToJson(StoredSummary{runner_->Run({})});
}

}  // namespace MxBase
