#pragma once

#include <optional>

#include "MxBase/Pipeline/Graph/CheckedPipeline.h"
#include "MxBase/Pipeline/Results/SummaryFile.h"
#include "MxBase/Python/Cluster/Share.h"

namespace MxBase {

/// A pipeline whose sources other processes run, one each. It names them, and keeps the summary, as a Runner would.
class SplitPipeline {
 public:
  struct Output {
    std::string name;
    Traits traits;
    /// The file that it writes, as typed. Empty if it has none.
    std::string path;
    bool appends = false;
    /// How many sources it acts on.
    size_t sources = 0;
  };

  /// Throws as Pipeline::FromFile does, and if a stage or a source cannot do without this process.
  SplitPipeline(const std::string& pipeline, const PipelineOptions& options);

  const std::vector<SourceSpec>& Sources() const { return checked_->sources; }
  std::vector<Output> Outputs() const;
  Share ShareOf(size_t source) const;

  /// For files. Refuses the outputs that one run over all of them would, and gives the sources that are left to do.
  std::vector<size_t> Begin(const std::string& summaryFile, bool resume);
  /// Takes what ShareRun::Run gave.
  void RecordDone(size_t source, const std::string& summary);
  void RecordFailed(size_t source, const std::string& error);
  void Finish(const Summary& summary);

 private:
  std::vector<const SourceSpec*> SourcesOf(const Node& node, const std::vector<size_t>& among) const;
  SummaryFile& GetSummaryFile();

  Share common_;
  ConfigNode stages_;
  std::unique_ptr<CheckedPipeline> checked_;
  std::optional<SummaryFile> summaryFile_;
};

}  // namespace MxBase
