#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "MxBase/Cli/Bench/HarmlessOutputs.h"
#include "MxBase/Pipeline/Scheduler/Runner.h"

namespace MxBase::Cli {

struct TrialSetup {
  std::string pipelineFile;
  PipelineOptions options;
  double seconds = 0;
  /// Counted from the first frame. With 0, the whole run is measured.
  double warmup = 0;
  std::stop_token stop;
  /// Leaves out every stage but the first.
  bool decodeOnly = false;
  /// Above 0: that many real-time copies of the sources, taken in turn, run in their place.
  int cameras = 0;
  Trace* trace = nullptr;
};

/// What happened after the warm-up.
struct Measurement {
  Timings timings;
  double cpuSeconds = 0;
  size_t peakResidentBytes = 0;
  int workers = 0;
  size_t sources = 0;
  /// Whether a source set the pace.
  bool live = false;
  /// False if the sources ended before the warm-up did.
  bool warmedUp = true;
  std::vector<std::string> redirected;
  std::vector<std::string> silenced;
  std::vector<std::string> failures;

  double Fps() const { return static_cast<double>(timings.frames) / timings.seconds; }
  double CoresBusy() const { return cpuSeconds / timings.seconds; }
  double PerFrame(double total) const { return total / static_cast<double>(std::max<int64_t>(timings.frames, 1)); }
};

/// One timed run of a pipeline, with its files looping and its outputs made harmless.
class Trial {
 public:
  /// Throws if the pipeline has a mistake. It opens nothing.
  explicit Trial(TrialSetup setup);

  /// Until Run.
  const std::vector<SourceSpec>& Sources() { return runner_->GetChecked().sources; }
  Measurement Run();

 private:
  void LoopFiles();
  void MakeCameras();

  TrialSetup setup_;
  HarmlessOutputs outputs_;
  std::optional<Runner> runner_;
  /// The cameras that join once the first has a result.
  std::vector<SourceSpec> joining_;
};

}  // namespace MxBase::Cli
