// Which source reads next, and when the run is over. SchedulerTravel.cpp takes the frames through the stages.
#include "MxBase/Pipeline/Scheduler.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Core/Url.h"
#include "MxBase/Runtime/DeviceState.h"

namespace MxBase {
namespace {

constexpr int kReadPriority = -1;  // Below every node, whose priority is its index.

SourceSummary SummaryOf(const SourceSpec& spec, SourceSummary::Status status) {
  return {spec.name, WithoutPasswords(spec.uri), status};
}

}  // namespace

Scheduler::Scheduler(const Graph& graph, Device device, SourceMaker makeSource, Callback onResult)
    : graph_(graph),
      device_(std::move(device)),
      makeSource_(std::move(makeSource)),
      onResult_(std::move(onResult)),
      consumers_(graph.size()),
      creditLimit_(2 * device_.Workers() + 1),
      nodes_(graph.size()) {
  for (size_t i = 0; i < graph.size(); ++i) {
    for (const size_t input : graph[i].inputs) ++consumers_[input];
    nodes_[i].summary.name = graph[i].name;
    const Stage::Order order = graph[i].stage->GetOrder();
    if (order == Stage::Order::PerSource) nodes_[i].gate = MakePerSourceGate();
    if (order == Stage::Order::AcrossSources) {
      nodes_[i].gate = std::exchange(merges_, true) ? MakeTicketGate() : MakeMergingGate();
    }
  }
}

void Scheduler::Add(SourceSpec spec) {
  const Lock lock(mutex_);
  queued_.push_back(std::move(spec));
  changed_.notify_all();
}

void Scheduler::Stop() {
  const Lock lock(mutex_);
  stopping_ = true;
  for (const auto& feed : feeds_) feed->stopping = true;
  changed_.notify_all();
}

Summary Scheduler::Run() {
  const Clock::time_point start = Clock::now();
  Lock lock(mutex_);
  running_ = true;
  allocationsSeen_ = device_.Statistics().allocations;
  while (true) {
    CloseFinishedFeeds(lock);
    OpenSources();
    Dispatch();
    if (feeds_.empty() && tasks_ == 0) break;
    changed_.wait(lock);
  }
  running_ = false;
  lock.unlock();

  bool finishFailed = false;
  for (const Node& node : graph_) {
    try {
      node.stage->Finish();
    } catch (...) {
      Log(LogLevel::Error, "{}: {}", node.name, CurrentError().what());
      finishFailed = true;
    }
  }
  lock.lock();
  summary_.failed |= finishFailed;
  summary_.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  for (size_t i = 0; i + 1 < nodes_.size(); ++i) summary_.stages.push_back(nodes_[i].summary);
  return summary_;
}

// An open file costs a decoder's memory, so no more are open than keep the workers busy. A merge needs them all.
void Scheduler::OpenSources() {
  const auto isOpenFile = [](const auto& feed) { return !feed->spec.live && !feed->ended; };
  auto openFiles = std::ranges::count_if(feeds_, isOpenFile);
  for (; !queued_.empty(); queued_.pop_front()) {
    SourceSpec& spec = queued_.front();
    if (stopping_) {
      summary_.sources.push_back(SummaryOf(spec, SourceSummary::Status::Interrupted));
      summary_.interrupted |= !spec.live;
      continue;
    }
    if (!spec.live && !merges_ && openFiles++ >= std::max(device_.Workers(), 2)) break;
    auto feed = std::make_shared<Feed>(Feed{feedsOpened_++, std::move(spec)});
    feed->summary = SummaryOf(feed->spec, SourceSummary::Status::Done);
    feed->source = makeSource_(feed->spec);
    feed->stageStates.resize(graph_.size());
    for (size_t i = 0; i < graph_.size(); ++i) {
      feed->actedOn.push_back(graph_[i].ActsOn(feed->spec));
      if (nodes_[i].gate) nodes_[i].gate->Expect(*feed);
    }
    feed->source->Start([this] {
      const Lock lock(mutex_);
      Dispatch();
    });
    feeds_.push_back(std::move(feed));
  }
}

void Scheduler::CloseFinishedFeeds(Lock& lock) {
  while (true) {
    const auto finished =
        std::ranges::find_if(feeds_, [](const auto& feed) { return feed->ended && feed->credits == 0; });
    if (finished == feeds_.end()) return;
    const std::shared_ptr<Feed> feed = std::move(*finished);
    feeds_.erase(finished);
    summary_.sources.push_back(feed->summary);
    // Closing may take a while, which is why it happens on this thread and not on a worker.
    lock.unlock();
    feed->source.reset();
    feed->stageStates.clear();
    lock.lock();
  }
}

void Scheduler::Dispatch() {
  if (!running_) return;
  for (NodeState& node : nodes_) {
    while (JobPointer job = node.gate ? node.gate->Take() : nullptr) PostVisit(std::move(job));
  }
  AdmitFrames();
}

// The source that has waited longest goes first. A merge waits for every file, so there each may always have one frame.
void Scheduler::AdmitFrames() {
  while (true) {
    const std::shared_ptr<Feed>* next = nullptr;
    for (const auto& feed : feeds_) {
      const bool hasCredit =
          credits_ < creditLimit_ || feed->stopping || (merges_ && !feed->spec.live && feed->credits == 0);
      if (feed->reading || feed->ended || !hasCredit || !(feed->stopping || feed->source->Ready())) continue;
      if (next == nullptr || feed->lastServed < (*next)->lastServed) next = &feed;
    }
    if (next == nullptr) return;
    Feed& feed = **next;
    feed.reading = true;
    feed.lastServed = ++admissions_;
    ++feed.credits;
    ++credits_;
    Post(kReadPriority, [this, feed = *next, stopping = feed.stopping] { Read(feed, stopping); });
  }
}

void Scheduler::Read(const std::shared_ptr<Feed>& feed, bool stopping) {
  const Clock::time_point start = Clock::now();
  const Params& keys = feed->spec.keys;
  const bool enough = keys.Has("max_frames") && feed->framesRead >= keys.Int("max_frames");
  Reading reading;
  std::optional<Error> failure;
  try {
    if (!stopping && !enough) reading = feed->source->Read();
  } catch (...) {
    failure = CurrentError();
  }
  const double progress = feed->source->Progress();
  const auto job = std::make_shared<Job>(feed, std::move(reading), consumers_);

  Lock lock(mutex_);
  NoteTime(0, start, 0);
  if (failure) NoteFailure(*feed, 0, failure->what());
  feed->reading = false;
  feed->progress = progress;
  if (job->kind == Reading::Kind::Nothing) return Release(*job);
  if (job->kind == Reading::Kind::Frame) ++feed->framesRead;
  if (job->kind == Reading::Kind::End) {
    job->time = feed->lastTime;
    feed->ended = true;
    if (stopping && !enough && !feed->spec.live) {
      summary_.interrupted = true;
      if (feed->summary.error.empty()) feed->summary.status = SourceSummary::Status::Interrupted;
    }
    changed_.notify_all();
  }
  feed->lastTime = job->time;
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
    if (--tasks_ == 0 && feeds_.empty()) changed_.notify_all();
  });
}

void Scheduler::Release(Job& job) {
  if (--job.holds > 0) return;
  Feed& feed = *job.feed;
  if (job.kind == Reading::Kind::Frame && !job.failure) {
    ++feed.summary.frames;
    ++summary_.frames;
    feed.summary.objects += job.objects;
    summary_.objects += job.objects;
  }
  if (const size_t allocations = device_.Statistics().allocations; allocations != allocationsSeen_) {
    summary_.deviceAllocations += allocations - std::exchange(allocationsSeen_, allocations);
    summary_.lastAllocationFrame = summary_.frames;
  }
  --credits_;
  if (--feed.credits == 0 && feed.ended) changed_.notify_all();
  Dispatch();
}

void Scheduler::NoteFailure(Feed& feed, size_t node, const std::string& message) {
  summary_.failed = true;
  feed.summary.status = SourceSummary::Status::Failed;
  const std::string text = node == 0 ? message : fmt::format("{}: {}", graph_[node].name, message);
  if (feed.summary.error.empty()) feed.summary.error = text;
  // A full disk fails every frame in the same words.
  if (std::exchange(nodes_[node].lastFailure, message) != message) Log(LogLevel::Error, "{}: {}", feed.spec.name, text);
}

void Scheduler::NoteTime(size_t node, Clock::time_point start, int frames) {
  nodes_[node].summary.seconds += std::chrono::duration<double>(Clock::now() - start).count();
  nodes_[node].summary.frames += frames;
}

Progress Scheduler::GetProgress() const {
  const Lock lock(mutex_);
  Progress progress{summary_.frames, summary_.sources.size(), summary_.sources.size() + feeds_.size() + queued_.size()};
  auto done = static_cast<double>(progress.sourcesDone);
  for (const auto& feed : feeds_) {
    const Params& keys = feed->spec.keys;
    const double ofLimit =
        keys.Has("max_frames") ? static_cast<double>(feed->summary.frames) / keys.Number("max_frames") : 0;
    done += std::max(feed->progress, ofLimit);
  }
  progress.fraction = progress.sources > 0 ? done / static_cast<double>(progress.sources) : 0;
  return progress;
}

}  // namespace MxBase
