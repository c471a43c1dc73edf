#include "MxBase/Cli/Bench/Bench.h"

#include "MxBase/Cli/Bench/Report.h"
#include "MxBase/Cli/Run.h"
#include "MxBase/Cli/SignalWatcher.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Core/Log.h"

namespace MxBase::Cli {
namespace {

void RefuseInputs(const std::string& path, const std::string& pipelineFile, const std::vector<SourceSpec>& sources) {
  OutputClaims claims;
  claims.AddInput(pipelineFile);
  for (const SourceSpec& source : sources) {
    for (const std::string& file : source.files) claims.AddInput(file);
  }
  claims.ClaimToReplace(path, "the trace");
}

Measurement MeasurePipeline(TrialSetup setup, const BenchOptions& options) {
  Trace trace;
  if (!options.traceFile.empty()) setup.trace = &trace;
  Trial trial(setup);
  if (options.cameras) CheckCopyable(trial.Sources());
  std::optional<AtomicFile> traceFile;
  if (setup.trace != nullptr) {
    RefuseInputs(options.traceFile, setup.pipelineFile, trial.Sources());
    traceFile.emplace(options.traceFile);
  }
  Log(LogLevel::Info, "measuring the pipeline for {} s", setup.seconds);
  Measurement measured = trial.Run();
  if (traceFile) {
    if (trace.Overflowed()) Log(LogLevel::Warning, "the trace ends after {} slices", Trace::kMostSlices);
    trace.Write(traceFile->File());
    traceFile->Commit();
  }
  return measured;
}

Measurement MeasureDecoding(TrialSetup setup) {
  setup.decodeOnly = true;
  setup.warmup /= 4;  // There is no model to compile.
  Log(LogLevel::Info, "measuring decoding alone");
  return Trial(setup).Run();
}

bool GaveFrames(const Measurement& measured) {
  if (measured.timings.frames > 0) return true;
  Log(LogLevel::Error, "no frame came through while it was measured: {}",
      measured.failures.empty() ? "give it more --seconds" : measured.failures.front());
  return false;
}

}  // namespace

int Bench(const std::string& pipelineFile, const PipelineOptions& pipeline, const BenchOptions& options) {
  std::stop_source stop;
  const SignalWatcher watcher([&] { stop.request_stop(); });
  const TrialSetup setup{pipelineFile, pipeline, options.seconds, options.warmup, stop.get_token()};
  BenchResults results{MeasurePipeline(setup, options)};
  if (!GaveFrames(results.pipeline)) return kExitFailure;
  results.decodeOnly = MeasureDecoding(setup);
  if (!GaveFrames(results.decodeOnly)) return kExitFailure;
  if (options.cameras && results.Failures().empty())
    results.search = SearchCameras(setup, results.pipeline, options.mostCameras);
  OutputFile::StandardOutput().Write(options.json ? ReportAsJson(results) : ReportAsText(results));
  return results.Failures().empty() ? 0 : kExitFailure;
}

}  // namespace MxBase::Cli
