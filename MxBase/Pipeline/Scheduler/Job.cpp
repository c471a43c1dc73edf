#include "MxBase/Pipeline/Scheduler/Job.h"

namespace MxBase {

Job::Job(std::shared_ptr<Feed> from, Reading reading, std::vector<int> consumers)
    : feed(std::move(from)),
      kind(reading.kind),
      number(reading.frame.frame),
      time(reading.frame.time),
      frame(std::move(reading.frame)),
      asleep(frame.asleep),
      outputs_(consumers.size()),
      consumersLeft_(std::move(consumers)) {
  frame.source = feed->spec.name;
}

void Job::TakeInput(const Graph& graph) {
  const std::vector<size_t>& inputs = graph[node].inputs;
  for (const size_t input : inputs) {
    const bool lastUse = --consumersLeft_[input] == 0;
    if (input != inputs.front()) {
      frame.Join(outputs_[input]);
    } else if (lastUse) {
      frame = std::move(outputs_[input]);
    } else {
      frame = outputs_[input];
    }
    if (lastUse) outputs_[input] = {};
  }
}

std::vector<Notice> Job::TakeNotices(const Contract& contract) {
  if (kind == Reading::Kind::Preview)
    return contract.traits.givesTracks ? std::vector<Notice>{{Notice::Preview}} : std::vector<Notice>();
  const double timerSeconds = contract.timerSeconds;
  Feed::Seat& seat = feed->seats[node];
  const bool ends = kind == Reading::Kind::End;
  std::vector<Notice> notices;
  if (sequence == 0) notices.push_back({Notice::SourceStart});
  if (frame.afterDiscontinuity) notices.push_back({Notice::Gap});
  if (failure) notices.push_back({Notice::FailedFrame});
  if (kind == Reading::Kind::Event || (ends && !frame.events.empty())) notices.push_back({Notice::Events});
  // What ended in a failed frame goes to the next one, or the stage would keep those tracks for ever.
  if (failure) AddMissing(frame.endedTracks, seat.missedEnds);
  if (!IsProcessed() && !ends) return notices;
  AddMissing(std::exchange(seat.missedEnds, {}), frame.endedTracks);
  for (const int64_t track : frame.endedTracks) notices.push_back({Notice::TrackEnd, track});
  const auto period = timerSeconds > 0 ? static_cast<int64_t>(time / timerSeconds + 1e-6) : 0;
  if (std::exchange(seat.timerPeriod, period) < period) notices.push_back({Notice::Timer});
  if (ends) notices.push_back({Notice::SourceEnd});
  return notices;
}

void Job::GiveOutput() {
  objects = std::ssize(frame.objects);
  if (consumersLeft_[node] > 0) outputs_[node] = std::move(frame);
  frame = {};
  announced = false;
  ++node;
}

}  // namespace MxBase
