#pragma once

#include <filesystem>

#include "MxBase/Pipeline/Scheduler/Runner.h"
#include "MxBase/Python/Cluster/Share.h"

namespace MxBase {

/// Runs one source of a SplitPipeline, under the name that it has there.
class ShareRun {
 public:
  /// The share's overrides come before those of `options`.
  ShareRun(Share share, PipelineOptions options);

  /// Line counters and track numbers go on from `file`, and each change is saved there. Call it before Run.
  void KeepCounters(const std::filesystem::path& file);
  /// Gives the text of a summary file.
  std::string Run();
  void Stop() { runner_->Stop(); }

 private:
  std::string source_;
  std::unique_ptr<Runner> runner_;
};

}  // namespace MxBase
