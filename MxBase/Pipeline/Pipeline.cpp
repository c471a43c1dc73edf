#include "MxBase/Pipeline/Pipeline.h"

#include <mutex>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Core/Yaml.h"
#include "MxBase/Model/Model.h"
#include "MxBase/Pipeline/Explain.h"
#include "MxBase/Pipeline/GraphBuilder.h"
#include "MxBase/Pipeline/OutputClaims.h"
#include "MxBase/Pipeline/Scheduler.h"
#include "MxBase/Pipeline/SourceList.h"

namespace MxBase {
namespace {

// Joins the graph's leaves, so that the summary counts, and the application gets, each frame once.
class ResultStage final : public Stage {
 public:
  Order GetOrder() const override { return Order::PerSource; }
  void Process(Frame&, StageContext&) override {}
};

Device DeviceFor(const DeviceOptions& options) {
  return options.workers == 0 && options.poolCapBytes == 0 ? Device::Current() : Device::Open("cpu", options);
}

const Schema& FileSchema() {
  static const Schema schema{"pipeline", "", {Param("version", Param::Type::Int, "").Default(1)}};
  return schema;
}

}  // namespace

class Pipeline::Impl {
 public:
  Impl(ConfigNode root, const std::string& path, const PipelineOptions& options, Diagnostics& diagnostics)
      : device_(DeviceFor(options.settings.device)), models_(ModelFolders(options.settings.modelFolders)) {
    const std::filesystem::path folder = std::filesystem::path(path).parent_path();
    const bool replacesSources = !options.inputs.empty();
    // Replaced sources go first, so that their variables need not be set.
    if (replacesSources && root.kind == ConfigNode::Kind::Map) root.Set("sources", {});
    ExpandVariables(root, diagnostics);
    if (const int version = ReadParams(root, FileSchema(), diagnostics, {"sources", "stages"}).Int("version");
        version != 1) {
      diagnostics.Add(root.Where("version"),
                      fmt::format("version {} is not supported; this release reads version 1", version));
    }
    ConfigNode stages = root.Find("stages") != nullptr ? *root.Find("stages") : ConfigNode{.where = root.where};
    CompleteStageList(stages, options.overrides, diagnostics);

    Diagnostics reportedWithTheGraph;
    const Params decodeKeys = ReadParams(stages.children.front(), FindStageType("decode").schema, reportedWithTheGraph);
    if (replacesSources) {
      sources_ = ReadSources(SourcesFromArguments(options.inputs), decodeKeys, {}, diagnostics);
    } else if (const ConfigNode* sources = root.Find("sources")) {
      sources_ = ReadSources(*sources, decodeKeys, folder, diagnostics);
    }
    graph_ = BuildGraph(stages, sources_, {device_, models_, folder, options.outputFolder}, diagnostics);
    CheckFlow(graph_, diagnostics);
    diagnostics.ThrowIfAny();
    graph_.push_back({"result", "result", root.where, Leaves(graph_), {}, std::make_unique<ResultStage>()});
    claims_.AddInput(path);
  }

  void OnResult(Scheduler::Callback callback) { onResult_ = std::move(callback); }

  Summary Run() {
    if (std::exchange(started_, true)) Fail(ErrorCode::InvalidArgument, "a pipeline runs only once");
    if (sources_.empty()) Fail(ErrorCode::Config, "the pipeline has no sources: list them under 'sources', or pass -i");
    Prepare();
    std::unique_lock lock(mutex_);
    scheduler_.emplace(
        graph_, device_, [this](const SourceSpec& spec) { return MakeSource(spec, device_); }, onResult_);
    for (const SourceSpec& source : sources_) scheduler_->Add(source);
    if (stop_.stop_requested()) scheduler_->Stop();
    lock.unlock();
    return scheduler_->Run();
  }

  void Stop() {
    const std::scoped_lock lock(mutex_);
    stop_.request_stop();
    if (scheduler_) scheduler_->Stop();
  }

  Progress GetProgress() const {
    const std::scoped_lock lock(mutex_);
    return scheduler_ ? scheduler_->GetProgress() : Progress();
  }

  std::string Explain() const { return ExplainPipeline(graph_, sources_, device_); }

 private:
  void Prepare() {
    for (const SourceSpec& source : sources_) {
      for (const std::string& file : source.files) claims_.AddInput(file);
    }
    Diagnostics diagnostics;
    std::vector<bool> ready(graph_.size());
    for (size_t i = 0; i < graph_.size(); ++i) {
      const Node& node = graph_[i];
      // A stage after a model that could not be fetched would only try again. Outputs are checked in any case.
      if (!node.inputs.empty() && !ready[node.inputs.front()] && !node.stage->IsOutput()) continue;
      std::vector<const SourceSpec*> sources;
      for (const SourceSpec& source : sources_) {
        if (node.ActsOn(source)) sources.push_back(&source);
      }
      try {
        node.stage->Prepare({claims_, stop_.get_token()});
        node.stage->Admit(sources);
        ready[i] = true;
      } catch (...) {
        diagnostics.AddCurrentError(node.where);
      }
    }
    diagnostics.ThrowIfAny();
  }

  Device device_;
  ModelLibrary models_;
  OutputClaims claims_;
  std::vector<SourceSpec> sources_;
  Graph graph_;
  Scheduler::Callback onResult_;
  bool started_ = false;
  std::stop_source stop_;
  mutable std::mutex mutex_;
  std::optional<Scheduler> scheduler_;
};

Pipeline Pipeline::FromFile(const std::string& path, const PipelineOptions& options) {
  Diagnostics diagnostics;
  return Pipeline(std::make_unique<Impl>(ReadYamlFile(path, diagnostics), path, options, diagnostics));
}

Pipeline Pipeline::FromText(const std::string& yaml, const PipelineOptions& options) {
  Diagnostics diagnostics;
  return Pipeline(std::make_unique<Impl>(ParseYaml(yaml, "<text>", diagnostics), "", options, diagnostics));
}

Pipeline::Pipeline(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Pipeline::Pipeline(Pipeline&&) noexcept = default;
Pipeline& Pipeline::operator=(Pipeline&&) noexcept = default;
Pipeline::~Pipeline() = default;

void Pipeline::OnResult(std::function<void(const Result&)> callback) {
  impl_->OnResult(std::move(callback));
}

Summary Pipeline::Run() {
  return impl_->Run();
}

void Pipeline::Stop() {
  impl_->Stop();
}

Progress Pipeline::GetProgress() const {
  return impl_->GetProgress();
}

std::string Pipeline::Explain() const {
  return impl_->Explain();
}

}  // namespace MxBase
