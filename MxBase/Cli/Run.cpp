#include "MxBase/Cli/Run.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "MxBase/Cli/SignalWatcher.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Core/Log.h"

namespace MxBase::Cli {
namespace {

constexpr const char* kWipeLine = "\r\033[K";

void ShowProgress(const std::stop_token& stop, const Pipeline& pipeline) {
  using Clock = std::chrono::steady_clock;
  constexpr int kBarWidth = 24;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  Clock::time_point start = Clock::now();
  while (!never.wait_for(lock, stop, std::chrono::milliseconds(100), [&] { return stop.stop_requested(); })) {
    const Progress progress = pipeline.GetProgress();
    if (progress.sources == 0) {
      start = Clock::now();  // Models are still loading.
      continue;
    }
    const double rate =
        static_cast<double>(progress.frames) / std::chrono::duration<double>(Clock::now() - start).count();
    const int filled = std::clamp(static_cast<int>(progress.fraction * kBarWidth), 0, kBarWidth);
    fmt::print(stderr, "{}[{:#<{}}{:.<{}}] {:3.0f}%  {} frames, {:.1f} a second, {}/{} sources", kWipeLine, "", filled,
               "", kBarWidth - filled, progress.fraction * 100, progress.frames, rate, progress.sourcesDone,
               progress.sources);
  }
  fmt::print(stderr, kWipeLine);
}

void PrintSummary(const Summary& summary) {
  const auto count = [&](SourceSummary::Status status) {
    return std::ranges::count(summary.sources, status, &SourceSummary::status);
  };
  std::string text =
      fmt::format("{} frames, {} objects in {:.1f} s: {:.1f} frames a second\n", summary.frames, summary.objects,
                  summary.seconds, static_cast<double>(summary.frames) / summary.seconds);
  for (const StageSummary& stage : summary.stages) {
    text += fmt::format("  {:<24}{:9.2f} ms a frame\n", stage.name,
                        1000 * stage.seconds / static_cast<double>(std::max<int64_t>(stage.frames, 1)));
  }
  using enum SourceSummary::Status;
  text += fmt::format("sources: {} done", count(Done));
  if (count(Interrupted) > 0) text += fmt::format(", {} interrupted", count(Interrupted));
  if (count(Failed) > 0) text += fmt::format(", {} failed", count(Failed));
  for (const SourceSummary& source : summary.sources) {
    if (source.status == Failed) text += fmt::format("\n  {}: {}", source.name, source.error);
  }
  std::fputs((text + "\n").c_str(), stderr);
}

bool WriteSummary(const Summary& summary, const std::string& path) {
  try {
    AtomicFile file(path);
    file.File().Write(ToJson(summary) + "\n");
    file.Commit();
    return true;
  } catch (const Error& error) {
    Log(LogLevel::Error, "{}", error.what());
    return false;
  }
}

}  // namespace

int Run(Pipeline& pipeline, const std::string& summaryFile) {
  const SignalWatcher watcher([&] {
    Log(LogLevel::Info, "stopping, and finishing the outputs");
    pipeline.Stop();
  });
  Summary summary;
  try {
    std::jthread bar;
    if (isatty(STDERR_FILENO) != 0 && LogEnabled(LogLevel::Info))
      bar = std::jthread(&ShowProgress, std::cref(pipeline));
    summary = pipeline.Run();
  } catch (const Error&) {
    if (SignalWatcher::Caught() != 0) return kExitSignalBase + SignalWatcher::Caught();
    throw;
  }
  if (LogEnabled(LogLevel::Info)) PrintSummary(summary);
  const bool written = summaryFile.empty() || WriteSummary(summary, summaryFile);
  if (summary.interrupted && SignalWatcher::Caught() != 0) return kExitSignalBase + SignalWatcher::Caught();
  return summary.failed || !written ? kExitFailure : 0;
}

}  // namespace MxBase::Cli
