#include "MxBase/Cli/Bench/Report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "MxBase/Core/Text.h"

namespace MxBase::Cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr double kMs = 1000;

struct Bound {
  double coreSeconds = 0;  ///< For each frame of the pipeline.
  double fps = 0;
};

// The least that a frame can cost, and the rate that this allows.
struct Floor {
  Bound decode;
  std::optional<Bound> inference;
  double runsPerFrame = 0;
  Bound both;
};

Floor FloorOf(const BenchResults& results) {
  const Measurement& pipeline = results.pipeline;
  const Measurement& alone = results.decodeOnly;
  const auto onAllWorkers = [&](double seconds) { return Bound{seconds, pipeline.workers / std::max(seconds, 1e-9)}; };
  Floor floor{onAllWorkers(alone.PerFrame(alone.cpuSeconds))};
  if (!alone.live) floor.decode.fps = alone.Fps();
  double inference = 0;
  for (const Timings::OfStage& stage : pipeline.timings.stages) {
    inference += pipeline.PerFrame(stage.model.coreSeconds);
    floor.runsPerFrame += pipeline.PerFrame(static_cast<double>(stage.model.runs));
  }
  if (floor.runsPerFrame > 0) floor.inference = onAllWorkers(inference);
  floor.both = onAllWorkers(floor.decode.coreSeconds + inference);
  // Fewer sources than workers cannot be decoded on them all.
  floor.both.fps = std::min(floor.both.fps, floor.decode.fps);
  return floor;
}

double ShareOf(const Timings::OfStage& stage, const Timings& timings) {
  double total = 0;
  for (const Timings::OfStage& each : timings.stages) total += each.seconds;
  return total > 0 ? stage.seconds / total : 0;
}

double Megabytes(const Measurement& measured) {
  return static_cast<double>(measured.peakResidentBytes) / 1e6;
}

std::string OverviewText(const Measurement& measured) {
  const Timings& timings = measured.timings;
  const Histogram& latency = timings.latency;
  std::string text = fmt::format("{} frames of {} source(s) in {:.1f} s, on {} worker(s)\n", timings.frames,
                                 measured.sources, timings.seconds, measured.workers);
  if (!measured.warmedUp) text += "The sources ended during the warm-up, so these figures include it.\n";
  text += fmt::format("\nrate     {:.1f} frames a second", measured.Fps());
  if (measured.live) text += fmt::format(", at the pace of live sources; {} frames dropped", timings.dropped);
  text += fmt::format("\nlatency  p50 {:.1f} ms, p90 {:.1f}, p99 {:.1f}, max {:.1f}\n", kMs * latency.Quantile(0.5),
                      kMs * latency.Quantile(0.9), kMs * latency.Quantile(0.99), kMs * latency.Quantile(1));
  text += fmt::format("CPU      {:.2f} cores busy, {:.2f} ms a frame\n", measured.CoresBusy(),
                      kMs * measured.PerFrame(measured.cpuSeconds));
  return text + fmt::format("memory   {:.0f} MB resident at most\n", Megabytes(measured));
}

std::string StagesText(const Measurement& measured) {
  size_t width = 24;
  for (const Timings::OfStage& stage : measured.timings.stages) width = std::max(width, stage.name.size());
  std::string text = fmt::format("\n{:<{}}{:>12}{:>9}{:>10}\n", "stage", width, "ms a frame", "share", "frames");
  for (const Timings::OfStage& stage : measured.timings.stages) {
    text += fmt::format("{:<{}}{:12.3f}{:8.1f}%{:10}\n", stage.name, width, kMs * measured.PerFrame(stage.seconds),
                        100 * ShareOf(stage, measured.timings), stage.frames);
  }
  return text;
}

double ShareAsleep(const Timings::OfSource& source) {
  return static_cast<double>(source.asleep) / static_cast<double>(std::max<int64_t>(source.frames, 1));
}

std::string SleepText(const Timings& timings) {
  if (std::ranges::all_of(timings.sources, [](const auto& source) { return source.asleep == 0; })) return "";
  std::string text = fmt::format("\n{:<24}{:>12}\n", "source", "asleep");
  for (const Timings::OfSource& source : timings.sources)
    text += fmt::format("{:<24}{:11.1f}%\n", source.name, 100 * ShareAsleep(source));
  return text;
}

std::string FloorText(const BenchResults& results) {
  const Floor floor = FloorOf(results);
  const auto row = [&](const char* name, const Bound& bound) {
    return fmt::format("{:<24}{:12.3f}{:17.1f}{:9.1f}%\n", name, kMs * bound.coreSeconds, bound.fps,
                       100 * results.pipeline.Fps() / bound.fps);
  };
  std::string text = fmt::format("\n{:<24}{:>12}{:>17}{:>10}\n", "floor", "ms a frame", "frames a second", "reached");
  text += row("decode alone", floor.decode);
  if (!floor.inference) return text + "No model ran.\n";
  return text + row("inference alone", *floor.inference) + row("both", floor.both) +
         fmt::format("Models ran {:.2f} times a frame, at {:.2f} ms a run.\n", floor.runsPerFrame,
                     kMs * floor.inference->coreSeconds / floor.runsPerFrame);
}

std::string CamerasText(const CameraSearch& search) {
  constexpr const char* kRow = "{:>7}{:>17.1f}{:>9.1f}%{:>10.2f}{:>8.1f}{:>7.2f}{:>7.0f}  {}\n";
  std::string text = "\ncameras  frames a second   dropped  behind s  p99 ms  cores     MB\n";
  for (const CameraTrial& trial : search.trials) {
    const Measurement& measured = trial.measured;
    text += fmt::format(kRow, trial.cameras, measured.Fps(), 100 * trial.droppedShare, trial.secondsBehind,
                        kMs * measured.timings.latency.Quantile(0.99), measured.CoresBusy(), Megabytes(measured),
                        trial.keptUp ? "kept up" : "did not keep up");
  }
  return text + fmt::format("{} camera(s) keep their rate{}.\nThat means that {}.\n", search.cameras,
                            search.atLimit ? ", and no more were tried" : "", kCameraCriterion);
}

std::string OutputsText(const Measurement& measured) {
  std::string text;
  if (!measured.redirected.empty())
    text += fmt::format("Written to a temporary folder, and deleted: {}\n", Join(measured.redirected));
  if (!measured.silenced.empty())
    text += fmt::format("Left out, so that nothing was sent: {}\n", Join(measured.silenced));
  return text.empty() ? text : "\n" + text;
}

double Rounded(double value) {
  return std::round(value * 1e6) / 1e6;
}

Json OverviewJson(const Measurement& measured) {
  const Timings& timings = measured.timings;
  const auto latency = [&](double share) { return Rounded(kMs * timings.latency.Quantile(share)); };
  return {{"seconds", Rounded(timings.seconds)},
          {"frames", timings.frames},
          {"dropped", timings.dropped},
          {"fps", Rounded(measured.Fps())},
          {"latency_ms",
           {{"mean", Rounded(kMs * measured.PerFrame(timings.latency.Sum()))},
            {"p50", latency(0.5)},
            {"p90", latency(0.9)},
            {"p99", latency(0.99)},
            {"max", latency(1)}}},
          {"cores_busy", Rounded(measured.CoresBusy())},
          {"cpu_ms_per_frame", Rounded(kMs * measured.PerFrame(measured.cpuSeconds))},
          {"memory_mb", Rounded(Megabytes(measured))}};
}

Json FloorJson(const BenchResults& results) {
  const Floor floor = FloorOf(results);
  const auto entry = [&](const Bound& bound) {
    return Json{{"ms_per_frame", Rounded(kMs * bound.coreSeconds)},
                {"fps", Rounded(bound.fps)},
                {"reached", Rounded(results.pipeline.Fps() / bound.fps)}};
  };
  return {{"decode", entry(floor.decode)},
          {"inference", floor.inference ? entry(*floor.inference) : Json()},
          {"both", entry(floor.both)}};
}

Json CamerasJson(const CameraSearch& search) {
  Json json{{"count", search.cameras}, {"at_limit", search.atLimit}, {"criterion", kCameraCriterion}};
  for (const CameraTrial& trial : search.trials) {
    Json entry{{"cameras", trial.cameras},
               {"kept_up", trial.keptUp},
               {"worst_dropped_share", Rounded(trial.droppedShare)},
               {"worst_seconds_behind", Rounded(trial.secondsBehind)}};
    entry.update(OverviewJson(trial.measured));
    json["trials"].push_back(entry);
  }
  return json;
}

}  // namespace

std::vector<std::string> BenchResults::Failures() const {
  std::vector<std::string> failures = pipeline.failures;
  AddMissing(decodeOnly.failures, failures);
  if (search) AddMissing(search->trials.back().measured.failures, failures);
  return failures;
}

std::string ReportAsText(const BenchResults& results) {
  std::string text = OverviewText(results.pipeline) + StagesText(results.pipeline) +
                     SleepText(results.pipeline.timings) + FloorText(results);
  if (results.search) text += CamerasText(*results.search);
  text += OutputsText(results.pipeline);
  if (const std::vector<std::string> failures = results.Failures(); !failures.empty())
    text += "\nThese failures make the figures unsound:\n  " + Join(failures, "\n  ") + "\n";
  return text;
}

std::string ReportAsJson(const BenchResults& results) {
  const Measurement& measured = results.pipeline;
  Json json{{"workers", measured.workers},
            {"sources", measured.sources},
            {"live", measured.live},
            {"warmed_up", measured.warmedUp}};
  json.update(OverviewJson(measured));
  for (const Timings::OfStage& stage : measured.timings.stages) {
    json["stages"].push_back({{"name", stage.name},
                              {"frames", stage.frames},
                              {"ms_per_frame", Rounded(kMs * measured.PerFrame(stage.seconds))},
                              {"share", Rounded(ShareOf(stage, measured.timings))},
                              {"model_runs", stage.model.runs}});
  }
  json["asleep"] = Json::object();
  for (const Timings::OfSource& source : measured.timings.sources)
    json["asleep"][source.name] = Rounded(ShareAsleep(source));
  json["floor"] = FloorJson(results);
  if (results.search) json["cameras"] = CamerasJson(*results.search);
  json["outputs"] = {{"temporary", measured.redirected}, {"left_out", measured.silenced}};
  json["failures"] = results.Failures();
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace MxBase::Cli
