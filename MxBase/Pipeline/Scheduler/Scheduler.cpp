// The run, and which source reads next.
#include "MxBase/Pipeline/Scheduler/Scheduler.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Core/Seconds.h"
#include "MxBase/Core/Url.h"
#include "MxBase/Runtime/DeviceState.h"

namespace MxBase {
namespace {

constexpr int kReadPriority = -1;  // Below every node, whose priority is its index.

}  // namespace

Scheduler::Scheduler(const Graph& graph, Device device, SourceMaker makeSource, Callback onResult,
                     SchedulerOptions options)
    : graph_(graph),
      device_(std::move(device)),
      makeSource_(std::move(makeSource)),
      onResult_(std::move(onResult)),
      options_(std::move(options)),
      consumers_(graph.size()),
      creditLimit_(2 * device_.Workers() + 1),
      nodes_(graph.size()) {
  for (size_t i = 0; i < graph.size(); ++i) {
    const Contract& contract = graph[i].contract;
    NodeState& node = nodes_[i];
    for (const size_t input : graph[i].inputs) ++consumers_[input];
    node.summary.name = graph[i].name;
    if (contract.traits.order == Traits::Order::PerSource) node.gate = MakePerSourceGate();
    if (contract.traits.order == Traits::Order::AcrossSources) {
      node.gate = std::exchange(merges_, true) ? MakeTicketGate() : MakeMergingGate();
    }
    if (contract.traits.makesSource) node.derived = feeds_.emplace_back(MakeFeed(DerivedSource(graph[i])));
    if (contract.clockSeconds > 0 && graph[i].live) node.timer = MakeFeed(DerivedSource(graph[i]));
    framesAwaited_ += contract.framesAwaited;
    awaitingStages_ += contract.framesAwaited > 0 ? 1 : 0;
    creditLimit_ += (graph[i].batching.size - 1) * device_.Workers();
  }
}

Summary Scheduler::Run() {
  const Clock::time_point start = Clock::now();
  Lock lock(mutex_);
  running_ = true;
  allocationsSeen_ = device_.Statistics().allocations;
  while (true) {
    CloseFinishedFeeds(lock);
    OpenSources();
    EndDerivedFeeds();
    Dispatch();
    if (ending_ && feeds_.empty() && tasks_ == 0 && credits_ == 0) break;
    changed_.wait_until(lock, RunWhatIsDue());
  }
  running_ = false;
  FinishStages(lock);
  summary_.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  for (size_t i = 0; i + 1 < nodes_.size(); ++i) summary_.stages.push_back(nodes_[i].summary);
  return summary_;
}

void Scheduler::FinishStages(Lock& lock) {
  lock.unlock();
  bool failed = false;
  for (const Node& node : graph_) {
    try {
      node.stage->Finish();
    } catch (...) {
      Log(LogLevel::Error, "{}: {}", node.name, CurrentError().what());
      failed = true;
    }
  }
  lock.lock();
  summary_.failed |= failed;
}

void Scheduler::Dispatch() {
  if (!running_) return;
  for (NodeState& node : nodes_) {
    while (JobPointer job = node.gate ? node.gate->Take() : nullptr) PostVisit(std::move(job));
  }
  AdmitFrames();
  // With all work at rest, only a live source with a credit to take could still fill a batch.
  const auto mayBringMore = [this](const FeedPointer& feed) {
    return feed->spec.live && !feed->ended && !feed->IsDerived() && credits_ < CreditLimit();
  };
  if (tasks_ > 0 || std::ranges::any_of(feeds_, mayBringMore)) return;
  for (NodeState& node : nodes_) FlushBatch(node);
}

// The source that has waited longest goes first. A merge waits for every file, so there each may always have one frame.
// So may the cameras beside them, or the waiting files would keep every credit. And each may have the frames that one
// of its own waits for.
void Scheduler::AdmitFrames() {
  const bool mergesFiles =
      merges_ && std::ranges::any_of(feeds_, [](const FeedPointer& feed) { return !feed->spec.live; });
  while (true) {
    const FeedPointer* next = nullptr;
    for (const FeedPointer& feed : feeds_) {
      const bool hasCredit =
          ((credits_ < CreditLimit() || feed->stopping) && feed->credits < creditLimit_ + framesAwaited_) ||
          ((mergesFiles || framesAwaited_ > 0) && feed->credits <= framesAwaited_);
      if (feed->reading || feed->ended || !hasCredit || !(feed->stopping || feed->source->Ready())) continue;
      if (feed->credits > 0 && feed->source->WaitsForStages()) continue;
      if (next == nullptr || feed->lastServed < (*next)->lastServed) next = &feed;
    }
    if (next == nullptr) return;
    Feed& feed = **next;
    feed.reading = true;
    feed.lastServed = ++admissions_;
    TakeCredit(feed);
    Post(kReadPriority, [this, feed = *next, stopping = feed.stopping] { Read(feed, stopping); });
  }
}

void Scheduler::Read(const FeedPointer& feed, bool stopping) {
  const Clock::time_point start = Clock::now();
  const Params& keys = feed->spec.keys;
  const bool enough = keys.Has("max_frames") && feed->framesRead >= keys.Int("max_frames");
  Reading reading;
  std::optional<Error> failure;
  try {
    if (feed->spec.live && options_.observer != nullptr)
      feed->source->SetWatched(options_.observer->IsWatching(feed->spec.name));
    if (!enough && (!stopping || feed->source->OwesFrames())) reading = feed->source->Read();
  } catch (...) {
    failure = CurrentError();
  }
  const auto job = std::make_shared<Job>(feed, std::move(reading), consumers_);
  job->origin = OriginOf(*job, start);

  Lock lock(mutex_);
  NoteTime(Work::Read, *job, 0, start);
  if (failure) NoteFailure(*feed, 0, failure->what());
  feed->reading = false;
  feed->progress = feed->source->Progress();
  feed->secondsHeld = feed->source->SecondsHeld();
  feed->source->Report(feed->summary);
  if (job->kind == Reading::Kind::Nothing) return Release(*job);
  if (job->kind == Reading::Kind::Frame) ++feed->framesRead;
  // Such a frame costs next to nothing, so it must not take as long to get a turn as a busy source's.
  if (job->asleep) feed->lastServed = 0;
  if (job->kind == Reading::Kind::End || job->kind == Reading::Kind::Preview) {
    job->frame.time = job->time = feed->lastTime;
    job->frame.timestamp = feed->lastTimestamp;
  }
  if (job->kind == Reading::Kind::End) {
    feed->ended = true;
    feed->source->Stop();
    if (stopping_ && feed->framesRead == 0 && feed->summary.outages > 0) NoteFailure(*feed, 0, "it never came up");
    if (stopping && !enough && !feed->spec.live && feed->summary.error.empty())
      feed->summary.status = SourceSummary::Status::Interrupted;
    summary_.interrupted |= stopping_ && stopping && !enough && !feed->spec.live;
    changed_.notify_all();
  }
  feed->lastTime = job->time;
  feed->lastTimestamp = job->frame.timestamp;
  job->sequence = feed->jobsMade++;
  Dispatch();
  lock.unlock();
  Travel(job);
}

void Scheduler::Post(int priority, std::function<void()> task) {
  ++tasks_;
  device_.State().Workers().Post(priority, [this, task = std::move(task)]() mutable {
    task();
    task = nullptr;  // Its frames go before Run can return.
    const Lock lock(mutex_);
    if (--tasks_ > 0) return;
    Dispatch();
    if (ending_) changed_.notify_all();
  });
}

void Scheduler::TakeCredit(Feed& feed) {
  ++feed.credits;
  ++credits_;
}

void Scheduler::Release(Job& job) {
  if (--job.holds > 0) return;
  Feed& feed = *job.feed;
  if (job.kind == Reading::Kind::Frame && !job.failure && !feed.IsDerived()) {
    ++feed.summary.frames;
    feed.summary.asleep += job.asleep ? 1 : 0;
    ++summary_.frames;
    latency_.Add(ToSeconds(Clock::now() - job.origin));
    feed.summary.objects += job.objects;
    summary_.objects += job.objects;
  }
  if (const size_t allocations = device_.Statistics().allocations; allocations != allocationsSeen_) {
    summary_.deviceAllocations += allocations - std::exchange(allocationsSeen_, allocations);
    summary_.lastAllocationFrame = summary_.frames;
  }
  --credits_;
  if (--feed.credits == 0 && (feed.ended || ending_)) changed_.notify_all();
  if (job.parent) Release(*job.parent);
  Dispatch();
}

void Scheduler::NoteFailure(Feed& feed, size_t node, const std::string& message) {
  summary_.failed = true;
  feed.summary.status = SourceSummary::Status::Failed;
  const std::string text = WithoutPasswords(node == 0 ? message : fmt::format("{}: {}", graph_[node].name, message));
  if (feed.summary.error.empty()) feed.summary.error = text;
  // A full disk fails every frame in the same words.
  if (std::exchange(nodes_[node].lastFailure, message) != message) Log(LogLevel::Error, "{}: {}", feed.spec.name, text);
}

}  // namespace MxBase
