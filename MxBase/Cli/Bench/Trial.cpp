#include "MxBase/Cli/Bench/Trial.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <fstream>
#include <future>
#include <numbers>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Seconds.h"
#include "MxBase/Core/Yaml.h"
#include "MxBase/Pipeline/Graph/Contracts.h"

namespace MxBase::Cli {
namespace {

using Clock = std::chrono::steady_clock;

// Files that loop are all open at once. More than this many queue, as in any run.
constexpr size_t kMostLoopingFiles = 64;
constexpr std::chrono::milliseconds kPollPeriod(20);

double CpuSeconds() {
  return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

size_t ResidentBytes() {
  size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<size_t>(sysconf(_SC_PAGESIZE));
}

// A run on a thread of its own, which ends with this object.
class BackgroundRun {
 public:
  BackgroundRun(Runner& runner, const std::stop_token& stop)
      : runner_(runner),
        onStop_(stop, [&runner] { runner.Stop(); }),
        summary_(std::async(std::launch::async, [&runner] { return runner.Run({}); })) {}
  BackgroundRun(const BackgroundRun&) = delete;
  BackgroundRun& operator=(const BackgroundRun&) = delete;
  ~BackgroundRun() { runner_.Stop(); }

  /// False if the run has ended first.
  bool WaitUntil(Clock::time_point time) { return summary_.wait_until(time) == std::future_status::timeout; }

  /// Waits for the first result. False if the run has ended first, or all its sources are down.
  bool WaitForFrame() {
    while (WaitUntil(Clock::now() + kPollPeriod)) {
      const Progress progress = runner_.GetProgress();
      if (progress.frames > 0) return true;
      if (progress.sourcesDown > 0 && progress.sourcesDown + progress.sourcesDone == progress.sources) break;
    }
    return false;
  }

  Summary Finish() {
    runner_.Stop();
    return summary_.get();
  }

 private:
  Runner& runner_;
  std::stop_callback<std::function<void()>> onStop_;
  std::future<Summary> summary_;
};

// Real cameras are not in step. These offsets spread evenly over a second, and over any frame's interval.
void JoinOverOneSecond(std::vector<SourceSpec> cameras, Runner& runner, BackgroundRun& run) {
  std::vector<double> offsets(cameras.size());
  for (size_t i = 0; i < offsets.size(); ++i) offsets[i] = std::fmod(static_cast<double>(i + 1) * std::numbers::phi, 1);
  std::ranges::sort(offsets);
  const Clock::time_point start = Clock::now();
  for (size_t i = 0; i < cameras.size() && run.WaitUntil(start + ToDuration(offsets[i])); ++i) {
    const std::string name = cameras[i].name;
    runner.AddSources(name, {std::move(cameras[i])});
  }
}

std::vector<std::string> FailuresOf(const Summary& summary) {
  std::vector<std::string> failures;
  for (const SourceSummary& source : summary.sources) {
    if (!source.error.empty()) failures.push_back(fmt::format("{}: {}", source.name, source.error));
    if (source.outages > 0) failures.push_back(fmt::format("{}: it went down {} time(s)", source.name, source.outages));
  }
  if (failures.empty() && summary.failed) failures.emplace_back("an output could not be finished");
  return failures;
}

}  // namespace

Trial::Trial(TrialSetup setup) : setup_(std::move(setup)) {
  setup_.options.outputFolder = outputs_.Folder();
  Diagnostics diagnostics;
  runner_.emplace(ReadYamlFile(setup_.pipelineFile, diagnostics), setup_.pipelineFile, setup_.options, diagnostics,
                  [this](ConfigNode& stages, const std::vector<StageType>& types) {
                    if (setup_.decodeOnly) stages.children.resize(1);
                    outputs_.Redirect(stages, types);
                  });
  outputs_.Silence(runner_->GetChecked().graph);
  runner_->TraceTo(setup_.trace);
  for (const SourceSpec& source : Sources()) {
    if (source.kind == SourceSpec::Kind::Pushed)
      Fail(ErrorCode::InvalidArgument, "only an application can push pictures into '{}'; give mxpipe an input with -i",
           source.name);
  }
  setup_.cameras > 0 ? MakeCameras() : LoopFiles();
}

void Trial::LoopFiles() {
  if (Sources().size() > kMostLoopingFiles) return;
  for (SourceSpec& source : runner_->GetChecked().sources) {
    if (!source.files.empty()) source.keys.Set("loop", true);
  }
}

void Trial::MakeCameras() {
  CheckedPipeline& checked = runner_->GetChecked();
  for (int i = 0; i < setup_.cameras; ++i) {
    const SourceSpec& original = checked.sources[static_cast<size_t>(i) % checked.sources.size()];
    SourceSpec& copy = joining_.emplace_back(original);
    copy.name = fmt::format("{}#{}", original.name, i + 1);
    copy.live = true;
    copy.tapes.clear();
    copy.keys = {};
    for (const auto& [key, value] : original.keys.All()) {
      if (key != "max_frames" && key != "start_time") copy.keys.Set(key, value);
    }
    copy.keys.Set("realtime", true);
    copy.keys.Set("loop", true);
    for (Node& node : checked.graph) {
      if (!node.sources.empty() && node.ActsOn(original)) node.sources.push_back(copy.name);
    }
  }
  Diagnostics diagnostics;
  CheckContracts(checked.graph, joining_, diagnostics);
  diagnostics.ThrowIfAny();
  checked.sources = {joining_.front()};
  joining_.erase(joining_.begin());
}

Measurement Trial::Run() {
  const Device& device = runner_->GetChecked().place.ToRunOn();
  Measurement measured{.workers = device.Workers(),
                       .sources = Sources().size() + joining_.size(),
                       .live = std::ranges::any_of(Sources(), &SourceSpec::live),
                       .redirected = outputs_.Redirected(),
                       .silenced = outputs_.Silenced()};
  // What earlier trials have freed must not count for this one.
  device.TrimPools();
  malloc_trim(0);

  Timings before;
  double cpuBefore = CpuSeconds();
  BackgroundRun run(*runner_, setup_.stop);
  while (run.WaitUntil(Clock::now() + kPollPeriod / 4) && runner_->GetProgress().sources == 0)
    cpuBefore = CpuSeconds();  // Models are still loading.
  bool going = run.WaitForFrame();
  if (going) JoinOverOneSecond(std::move(joining_), *runner_, run);
  if (setup_.warmup > 0 || setup_.cameras > 0) {
    going = measured.warmedUp = going && run.WaitUntil(Clock::now() + ToDuration(setup_.warmup));
    if (going) {
      if (setup_.trace != nullptr) setup_.trace->Restart();
      before = runner_->GetTimings();
      cpuBefore = CpuSeconds();
    }
  }
  const Clock::time_point end = Clock::now() + ToDuration(setup_.seconds);
  do {
    going = going && run.WaitUntil(std::min(end, Clock::now() + 5 * kPollPeriod));
    measured.peakResidentBytes = std::max(measured.peakResidentBytes, ResidentBytes());
  } while (going && Clock::now() < end);
  measured.timings = runner_->GetTimings().Since(before);
  measured.cpuSeconds = CpuSeconds() - cpuBefore;
  if (setup_.trace != nullptr) setup_.trace->Stop();
  measured.failures = FailuresOf(run.Finish());
  if (setup_.stop.stop_requested()) Fail(ErrorCode::InvalidArgument, "interrupted");
  return measured;
}

}  // namespace MxBase::Cli
