#include "MxBase/Python/Cluster/SplitPipeline.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Shipped.h"
#include "MxBase/Core/Yaml.h"
#include "MxBase/Pipeline/Results/OutputClaims.h"
#include "MxBase/Pipeline/Results/OutputPath.h"
#include "MxBase/Pipeline/Totals.h"

namespace MxBase {
namespace {

// So that what variables have filled in is not expanded again.
void EscapeVariables(ConfigNode& node) {
  for (size_t at = node.text.find("${"); at != std::string::npos; at = node.text.find("${", at + 3))
    node.text.insert(at, "$");
  for (ConfigNode& child : node.children) EscapeVariables(child);
}

}  // namespace

SplitPipeline::SplitPipeline(const std::string& pipeline, const PipelineOptions& options) {
  const std::string path = FindPipeline(pipeline);
  Diagnostics diagnostics;
  common_ = {path, ReadYamlFile(path, diagnostics), options.overrides};
  checked_ = std::make_unique<CheckedPipeline>(common_.root, path, options, diagnostics,
                                               [this](const ConfigNode& stages, const auto&) { stages_ = stages; });
  std::erase_if(common_.root.children, [](const ConfigNode& child) { return child.key == "sources"; });
  ExpandVariables(common_.root, diagnostics);
  EscapeVariables(common_.root);

  if (Sources().empty()) Fail(ErrorCode::Config, "the pipeline has no sources: list them under 'sources', or pass -i");
  for (const SourceSpec& source : Sources()) {
    if (source.kind == SourceSpec::Kind::Pushed)
      Fail(ErrorCode::InvalidArgument, "only an application can push pictures into '{}'", source.name);
  }
  for (const Node& node : checked_->graph) {
    if (node.Is().makesSource) Fail(ErrorCode::InvalidArgument, "'{}' needs all its sources in one process", node.name);
  }
}

std::vector<SplitPipeline::Output> SplitPipeline::Outputs() const {
  std::vector<Output> outputs;
  for (const ConfigNode& stage : stages_.children) {
    const auto node = std::ranges::find(checked_->graph, stage.TextOf("name"), &Node::name);
    if (node == checked_->graph.end() || !node->Is().IsOutput()) continue;
    const auto sources = std::ranges::count_if(Sources(), [&](const SourceSpec& s) { return node->ActsOn(s); });
    outputs.push_back({node->name, node->Is(), node->output ? node->output->Typed() : stage.TextOf("outbox"),
                       stage.TextOf("if_exists") == "append", static_cast<size_t>(sources)});
  }
  return outputs;
}

Share SplitPipeline::ShareOf(size_t source) const {
  Share share = common_;
  share.source = Sources().at(source);
  // The other process chooses its device before it hears of the source.
  if (share.source.keys.Has("device") && share.source.keys.Text("device") == "cuda")
    share.overrides.push_back(checked_->graph.front().name + ".device=cuda");
  return share;
}

std::vector<const SourceSpec*> SplitPipeline::SourcesOf(const Node& node, const std::vector<size_t>& among) const {
  std::vector<const SourceSpec*> sources;
  for (const size_t index : among) {
    if (node.ActsOn(Sources()[index])) sources.push_back(&Sources()[index]);
  }
  return sources;
}

std::vector<size_t> SplitPipeline::Begin(const std::string& summaryFile, bool resume) {
  OutputClaims claims;
  claims.AddInput(common_.path);
  for (const SourceSpec& source : Sources()) {
    for (const std::string& file : source.files) claims.AddInput(file);
  }
  claims.Claim(summaryFile, "the summary");
  // A single process must not resume from this summary: what it lists as done may not have been merged yet.
  SummaryFile& summary = summaryFile_.emplace(summaryFile, "cluster-" + checked_->fingerprint);
  resume = resume && summary.Resume();
  summary.CheckNames(Sources());
  std::vector<size_t> left;
  for (size_t i = 0; i < Sources().size(); ++i) {
    if (summary.Enter(Sources()[i], true)) left.push_back(i);
  }

  EarlierTotals unused;
  Diagnostics diagnostics;
  for (Node& node : checked_->graph) {
    if (!node.Is().IsOutput()) continue;
    diagnostics.Attempt(node.where, [&] {
      node.Prepare({{}, false, resume, unused, [](const SourceSpec&) { return Contents(); }, node.batching, claims});
      node.Admit(SourcesOf(node, left));
    });
  }
  diagnostics.ThrowIfAny();
  summary.Start();
  return left;
}

SummaryFile& SplitPipeline::GetSummaryFile() {
  if (!summaryFile_) Fail(ErrorCode::InvalidArgument, "the run has not begun");
  return *summaryFile_;
}

void SplitPipeline::RecordDone(size_t source, const std::string& summary) {
  SourceSummary done = ReadSummary(summary).summary.sources.at(0);
  done.name = Sources().at(source).name;  // JSON does not keep one that is not UTF-8.
  GetSummaryFile().Update(done);
}

void SplitPipeline::RecordFailed(size_t source, const std::string& error) {
  SourceSummary failed = SummaryOf(Sources().at(source), SourceSummary::Status::Failed);
  failed.error = error;
  GetSummaryFile().Update(failed);
}

void SplitPipeline::Finish(const Summary& summary) {
  GetSummaryFile().Finish(summary);
}

}  // namespace MxBase
