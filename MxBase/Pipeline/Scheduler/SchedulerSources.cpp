// Sources come, wait for their turn, and go.
#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Pipeline/Results/EventId.h"
#include "MxBase/Pipeline/Scheduler/Scheduler.h"
#include "MxBase/Pipeline/Sources/Sources.h"

namespace MxBase {
namespace {

using Status = SourceSummary::Status;

// Stands in for a source whose frames a stage makes, and for one that could not be made.
class NoSource final : public Source {
 public:
  bool Ready() const override { return false; }
  Reading Read() override { return {}; }
};

// A preview must leave no trace, so it passes only our own stages that keep no state, on the way to a tracker.
std::vector<bool> PreviewRoute(const Graph& graph, const std::vector<bool>& actedOn) {
  std::vector<bool> route(graph.size());
  bool trackedLater = false;
  for (size_t i = graph.size(); i-- > 0;) {
    const Traits& traits = graph[i].Is();
    route[i] =
        trackedLater && actedOn[i] && traits.order == Traits::Order::Any && !traits.IsOutput() && !graph[i].foreign;
    trackedLater |= actedOn[i] && traits.givesTracks;
  }
  return route;
}

void StopFeed(Feed& feed) {
  feed.stopping = true;
  feed.source->Stop();
}

}  // namespace

bool Scheduler::Add(SourceSpec spec) {
  const Lock lock(mutex_);
  if (stopping_ || ending_) return false;
  if (places_.emplace(spec.name, summary_.sources.size()).second)
    summary_.sources.push_back(SummaryOf(spec, Status::Pending));
  (spec.CanQueue() ? waitingFiles_ : waitingOthers_).push_back({std::move(spec)});
  changed_.notify_all();
  return true;
}

bool Scheduler::Has(const std::string& name) const {
  const Lock lock(mutex_);
  const auto waits = [&](const Waiting& waiting) { return waiting.spec.name == name && !waiting.removed; };
  const auto runs = [&](const FeedPointer& feed) { return feed->spec.name == name && !feed->stopping && !feed->ended; };
  return std::ranges::any_of(waitingFiles_, waits) || std::ranges::any_of(waitingOthers_, waits) ||
         std::ranges::any_of(feeds_, runs);
}

void Scheduler::Remove(const std::string& name) {
  const Lock lock(mutex_);
  for (auto* queue : {&waitingFiles_, &waitingOthers_}) {
    for (Waiting& waiting : *queue) waiting.removed |= waiting.spec.name == name;
  }
  for (const FeedPointer& feed : feeds_) {
    if (feed->spec.name == name && !feed->IsDerived()) StopFeed(*feed);
  }
  changed_.notify_all();
}

void Scheduler::Stop() {
  const Lock lock(mutex_);
  stopping_ = true;
  for (const FeedPointer& feed : feeds_) {
    if (!feed->IsDerived()) StopFeed(*feed);
  }
  changed_.notify_all();
}

Scheduler::FeedPointer Scheduler::MakeFeed(SourceSpec spec) {
  auto feed = std::make_shared<Feed>(Feed{feedsOpened_++, std::move(spec), std::make_unique<NoSource>()});
  feed->summary = SummaryOf(feed->spec, Status::Done);
  feed->actedOn = Route(graph_, feed->spec);
  feed->previewedBy = PreviewRoute(graph_, feed->actedOn);
  feed->seats.resize(graph_.size());
  feed->eventSeed = EventSeed(feed->spec);
  return feed;
}

// An open file costs a decoder's memory, so no more are open than keep the workers busy. A merge needs them all.
void Scheduler::OpenSources() {
  const auto nameIsFree = [this](const Waiting& waiting) {
    return std::ranges::none_of(feeds_, [&](const FeedPointer& feed) { return feed->spec.name == waiting.spec.name; });
  };
  const auto isRead = [](const FeedPointer& feed) { return !feed->IsDerived() && !feed->ended; };
  const size_t sources = waitingFiles_.size() + waitingOthers_.size() + std::ranges::count_if(feeds_, isRead);
  const auto open = [&](Waiting& waiting) {
    ChooseDecodeThreads(waiting.spec, sources, device_.Workers());
    Open(std::move(waiting));
  };
  for (Waiting& waiting : std::exchange(waitingOthers_, {})) {
    nameIsFree(waiting) ? open(waiting) : waitingOthers_.push_back(std::move(waiting));
  }
  auto openFiles =
      std::ranges::count_if(feeds_, [](const FeedPointer& feed) { return feed->spec.CanQueue() && !feed->ended; });
  for (; !waitingFiles_.empty(); waitingFiles_.pop_front()) {
    Waiting& waiting = waitingFiles_.front();
    if (stopping_ || waiting.removed) {
      Record(SummaryOf(waiting.spec, Status::Interrupted));
      summary_.interrupted |= stopping_;
    } else if (nameIsFree(waiting) && (merges_ || openFiles++ < std::max(device_.Workers(), 2))) {
      open(waiting);
    } else {
      break;
    }
  }
}

// Even a source that is to stop is opened, since it may owe frames.
void Scheduler::Open(Waiting waiting) {
  const FeedPointer feed = feeds_.emplace_back(MakeFeed(std::move(waiting.spec)));
  for (const NodeState& node : nodes_) {
    if (node.gate) node.gate->Expect(*feed);
  }
  try {
    feed->source = makeSource_(feed->spec);
    if (stopping_ || waiting.removed) return StopFeed(*feed);
    feed->source->Start([this] {
      const Lock lock(mutex_);
      Dispatch();
    });
  } catch (...) {
    NoteFailure(*feed, 0, CurrentError().what());
    StopFeed(*feed);
  }
}

void Scheduler::EndDerivedFeeds() {
  const auto isDerived = [](const FeedPointer& feed) { return feed->IsDerived(); };
  ending_ = waitingFiles_.empty() && waitingOthers_.empty() && std::ranges::all_of(feeds_, isDerived) &&
            (stopping_ || !options_.runUntilStopped);
  for (const NodeState& node : nodes_) {
    if (ending_ && node.derived && (!node.timer || node.timer->credits == 0)) node.derived->stopping = true;
  }
}

void Scheduler::CloseFinishedFeeds(Lock& lock) {
  while (true) {
    const auto finished =
        std::ranges::find_if(feeds_, [](const auto& feed) { return feed->ended && feed->credits == 0; });
    if (finished == feeds_.end()) return;
    const FeedPointer feed = std::move(*finished);
    feeds_.erase(finished);
    if (!feed->IsDerived() || feed->summary.status == Status::Failed) Record(feed->summary);
    // Closing may take a while, which is why it happens on this thread and not on a worker.
    lock.unlock();
    feed->source.reset();
    feed->seats.clear();
    if (options_.onSourceClosed) options_.onSourceClosed(feed->summary);
    if (options_.observer != nullptr) options_.observer->OnSourceClosed(feed->summary);
    lock.lock();
  }
}

void Scheduler::Record(const SourceSummary& source) {
  ++sourcesClosed_;
  const auto [place, added] = places_.emplace(source.name, summary_.sources.size());
  if (added) summary_.sources.emplace_back();
  SourceSummary& total = summary_.sources[place->second];
  const SourceSummary earlier = std::exchange(total, source);
  total.frames += earlier.frames;
  total.objects += earlier.objects;
  total.dropped += earlier.dropped;
  total.smeared += earlier.smeared;
  total.asleep += earlier.asleep;
  total.outages += earlier.outages;
}

std::vector<SourceSummary> Scheduler::Sources() const {
  const Lock lock(mutex_);
  std::vector<SourceSummary> sources;
  for (const FeedPointer& feed : feeds_) {
    if (!feed->IsDerived()) sources.emplace_back(feed->summary).status = Status::Running;
  }
  for (const auto* queue : {&waitingOthers_, &waitingFiles_}) {
    for (const Waiting& waiting : *queue) sources.push_back(SummaryOf(waiting.spec, Status::Pending));
  }
  return sources;
}

Progress Scheduler::GetProgress() const {
  const Lock lock(mutex_);
  Progress progress{.frames = summary_.frames,
                    .sourcesDone = sourcesClosed_,
                    .sources = sourcesClosed_ + waitingFiles_.size() + waitingOthers_.size()};
  auto done = static_cast<double>(sourcesClosed_);
  for (const FeedPointer& feed : feeds_) {
    if (feed->IsDerived()) continue;
    const Params& keys = feed->spec.keys;
    const double ofLimit =
        keys.Has("max_frames") ? static_cast<double>(feed->summary.frames) / keys.Number("max_frames") : 0;
    done += std::max(feed->progress, ofLimit);
    ++progress.sources;
    progress.dropped += feed->summary.dropped;
    progress.sourcesDown += feed->summary.down ? 1 : 0;
    progress.live |= !feed->spec.CanQueue();
  }
  progress.fraction = progress.sources > 0 ? done / static_cast<double>(progress.sources) : 0;
  return progress;
}

}  // namespace MxBase
