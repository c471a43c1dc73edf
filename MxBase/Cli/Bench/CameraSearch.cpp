#include "MxBase/Cli/Bench/CameraSearch.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Log.h"

namespace MxBase::Cli {
namespace {

constexpr double kTolerance = 0.01;
// A copy that has just woken is behind, and makes that up.
constexpr double kWakingSeconds = 1;

// Every copy would log that it is up.
Measurement RunQuietly(const TrialSetup& setup) {
  const Settings& settings = setup.options.settings;
  if (settings.logLevel == LogLevel::Info) ConfigureLogging(LogLevel::Warning, settings.logFile);
  Measurement measured = Trial(setup).Run();
  ConfigureLogging(settings.logLevel, settings.logFile);
  return measured;
}

// Drops are counted only when the next frame comes, so a copy that waits for a keyframe shows by its time alone.
CameraTrial Try(const TrialSetup& setup) {
  CameraTrial result{setup.cameras, RunQuietly(setup)};
  const Timings& timings = result.measured.timings;
  result.keptUp = result.measured.failures.empty() && std::ssize(timings.sources) == setup.cameras;
  for (const Timings::OfSource& copy : timings.sources) {
    const auto offered = static_cast<double>(std::max<int64_t>(copy.frames + copy.dropped, 1));
    const double dropped = static_cast<double>(copy.dropped) / offered;
    const double behind = timings.seconds - copy.time;
    const double slack =
        kTolerance * timings.seconds + 2 * copy.time / offered + (copy.asleep > 0 ? kWakingSeconds : 0);
    result.keptUp &= copy.frames > 0 && dropped <= kTolerance && behind <= slack;
    result.droppedShare = std::max(result.droppedShare, dropped);
    result.secondsBehind = std::max(result.secondsBehind, behind);
  }
  return result;
}

// Cameras come in bursts, so they cannot fill the workers as files do.
int FirstGuess(const Measurement& plain, int limit) {
  constexpr double kUsable = 0.85;
  double played = 0;
  for (const Timings::OfSource& source : plain.timings.sources) played += source.time;
  double busy = 0;
  for (const Timings::OfStage& stage : plain.timings.stages) busy += stage.seconds;
  return static_cast<int>(std::clamp<double>(kUsable * plain.workers * played / std::max(busy, 1e-3), 1, limit));
}

}  // namespace

void CheckCopyable(const std::vector<SourceSpec>& sources) {
  for (const SourceSpec& source : sources) {
    if (source.kind == SourceSpec::Kind::Video || source.kind == SourceSpec::Kind::Replay) continue;
    Fail(ErrorCode::InvalidArgument, "--cameras plays copies of a video file, and '{}' is {}; give a recording with -i",
         source.name, source.kind == SourceSpec::Kind::Images ? "made of images" : "live");
  }
}

// Steps that double lead away from the guess until the answer is enclosed. Then it bisects.
CameraSearch SearchCameras(TrialSetup setup, const Measurement& plain, int limit) {
  CameraSearch search;
  int tooMany = limit + 1;
  setup.cameras = FirstGuess(plain, limit);
  for (int step = std::max(setup.cameras / 8, 1); search.cameras + 1 < tooMany; step = std::min(2 * step, limit)) {
    Log(LogLevel::Info, "trying {} camera(s)", setup.cameras);
    const CameraTrial& trial = search.trials.emplace_back(Try(setup));
    if (!trial.measured.failures.empty()) break;
    (trial.keptUp ? search.cameras : tooMany) = setup.cameras;
    if (tooMany > limit) {
      setup.cameras = std::min(search.cameras + step, limit);
    } else {
      setup.cameras = std::max((search.cameras + tooMany) / 2, search.cameras == 0 ? tooMany - step : 0);
    }
  }
  search.atLimit = search.cameras == limit;
  return search;
}

}  // namespace MxBase::Cli
