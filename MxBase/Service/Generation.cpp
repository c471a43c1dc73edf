#include "MxBase/Service/Generation.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Core/Yaml.h"

namespace MxBase::Service {

Generation::Generation(const std::string& file, const std::optional<ConfigNode>& root, const PipelineOptions& options,
                       Board& board, EventLog& events)
    : board_(board), events_(events) {
  Diagnostics diagnostics;
  root_ = root ? *root : ReadYamlFile(file, diagnostics);
  Runner& runner = runner_.emplace(root_, file, options, diagnostics,
                                   [&](const ConfigNode& stages) { NoteStores(stages, options.outputFolder); });
  runner.ReportTo(this);
  Blueprint& blueprint = runner.GetBlueprint();
  sourcesOfFile_ = blueprint.sources.size();
  for (const SourceSpec& source : blueprint.sources) {
    if (source.kind == SourceSpec::Kind::Pushed)
      Fail(ErrorCode::InvalidArgument, "only an application can push pictures into '{}'", source.name);
  }
  // Whoever adds a source chooses its host, and must not be sent the login of the file's cameras.
  const Params shared = std::exchange(blueprint.decodeKeys, {});
  for (const auto& [key, value] : shared.All()) {
    if (key != "username" && key != "password") blueprint.decodeKeys.Set(key, value);
  }
}

Generation::~Generation() {
  Finish();
}

void Generation::NoteStores(const ConfigNode& stages, const std::filesystem::path& outputFolder) {
  for (const ConfigNode& stage : stages.children) {
    const ConfigNode* type = stage.Find("type");
    if (type == nullptr || Trim(type->text) != "store_events") continue;
    const ConfigNode* path = stage.Find("path");
    stores_.push_back(ResolvePath(outputFolder, path != nullptr ? std::string(Trim(path->text)) : "events.db"));
  }
}

void Generation::Adopt(const std::string& name, const Params& keys) {
  if (std::ranges::count(runner_->GetBlueprint().sources, name, &SourceSpec::name) == 0) runner_->AddSource(name, keys);
}

void Generation::Start() {
  const Blueprint& blueprint = runner_->GetBlueprint();
  std::vector<Board::Declaration> sources;
  sources.reserve(blueprint.sources.size());
  for (const SourceSpec& source : blueprint.sources)
    sources.push_back({source, sources.size() < sourcesOfFile_ ? Origin::File : Origin::Api});
  for (const Node& node : blueprint.graph) {
    if (node.stage->MakesSource()) sources.push_back({DerivedSource(node), Origin::Stage});
  }
  for (auto& [name, reached] : board_.Renew(sources)) runner_->CarryOver(name, std::move(reached));
  std::future<void> started = started_.get_future();
  thread_ = std::thread([this] {
    try {
      runner_->Run({});
    } catch (...) {
      started_.set_exception(std::current_exception());  // A run throws only before it starts.
    }
  });
  started.get();
}

void Generation::Finish() {
  runner_->Stop();
  if (thread_.joinable()) thread_.join();
}

// Not the last stage's: that may be drawn on, or cropped for a model, or come from a branch that hides nobody.
bool Generation::WantsPictureOf(const Node& node) const {
  if (!node.inputs.empty()) return node.stage->HidesObjects();
  // What is hidden only in a mosaic must not show in its cameras.
  const Graph& graph = runner_->GetBlueprint().graph;
  const auto mosaic = std::ranges::find_if(graph, [](const Node& other) { return other.stage->MakesSource(); });
  return std::none_of(mosaic, graph.end(), [](const Node& other) { return other.stage->HidesObjects(); });
}

void Generation::OnFrame(const Frame& frame, const Image& picture, const Mapping& toPicture) {
  auto kept = std::make_shared<Frame>();
  static_cast<Result&>(*kept) = static_cast<const Result&>(frame);
  kept->picture = picture;
  kept->toPicture = toPicture;
  kept->tracked = frame.tracked;
  kept->outlines = frame.outlines;
  board_.NoteFrame(std::move(kept));
}

void Generation::OnEvents(const Result& result) {
  board_.NoteEvents(result);
  for (const ResultEvent& event : result.events) events_.Add(ToJson(event, result));
}

}  // namespace MxBase::Service
