// Where the time goes.
#include <algorithm>

#include "MxBase/Core/Seconds.h"
#include "MxBase/Pipeline/Scheduler/Scheduler.h"

namespace MxBase {

void Scheduler::NoteTime(Work work, const Job& job, size_t node, Clock::time_point start, int frames) {
  NodeState& state = nodes_[node];
  state.summary.seconds += ToSeconds(Clock::now() - start);
  state.summary.frames += frames;
  // A worker drains the stream that it has leased, so the models that it has run are this stage's.
  const ModelTime model = TakeModelTime();
  state.model.runs += model.runs;
  state.model.coreSeconds += model.coreSeconds;

  const bool passedThrough = work == Work::Visit && (frames == 0 || node + 1 == graph_.size());
  if (options_.trace != nullptr && !passedThrough)
    options_.trace->Add(work, graph_[node].name, job.feed->spec.name, job.number, start);
}

Scheduler::Clock::time_point Scheduler::OriginOf(const Job& job, Clock::time_point readAt) {
  const SourceSpec& source = job.feed->spec;
  // The timestamp of a file's frame, or of a pushed picture, is not its arrival.
  if (!source.live || source.kind == SourceSpec::Kind::Pushed || !job.frame.timestamp) return readAt;
  return std::min(readAt, Clock::now() - (std::chrono::system_clock::now() - *job.frame.timestamp));
}

Timings Scheduler::GetTimings() const {
  const Lock lock(mutex_);
  Timings timings{.seconds = summary_.seconds > 0 ? summary_.seconds : ToSeconds(Clock::now() - madeAt_),
                  .frames = summary_.frames,
                  .latency = latency_};
  for (size_t i = 0; i + 1 < nodes_.size(); ++i) {
    const StageSummary& stage = nodes_[i].summary;
    timings.stages.push_back({stage.name, stage.frames, stage.seconds, nodes_[i].model});
  }
  for (const SourceSummary& closed : summary_.sources) timings.dropped += closed.dropped;
  for (const FeedPointer& feed : feeds_) {
    if (feed->IsDerived()) continue;
    timings.dropped += feed->summary.dropped;
    timings.sources.push_back({feed->spec.name, feed->summary.frames, feed->summary.dropped,
                               feed->lastTime + feed->secondsHeld, feed->summary.asleep});
  }
  return timings;
}

}  // namespace MxBase
