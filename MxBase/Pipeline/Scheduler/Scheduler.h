#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <mutex>

#include "MxBase/Core/SerialQueue.h"
#include "MxBase/Pipeline/PictureOps.h"
#include "MxBase/Pipeline/Scheduler/Gate.h"
#include "MxBase/Pipeline/Scheduler/RunObserver.h"
#include "MxBase/Pipeline/Scheduler/Timings.h"
#include "MxBase/Pipeline/Scheduler/Trace.h"

namespace MxBase {

struct SchedulerOptions {
  /// Whether to wait for more sources once all have ended.
  bool runUntilStopped = false;
  /// Called when a source has ended and all its outputs are written.
  std::function<void(const SourceSummary&)> onSourceClosed;
  /// If set, it hears of every piece of work.
  Trace* trace = nullptr;
  RunObserver* observer = nullptr;
};

/// Runs sources through a graph on a device's workers. docs/architecture.md tells how. Thread-safe.
class Scheduler {
 public:
  using SourceMaker = std::function<std::unique_ptr<Source>(const SourceSpec&)>;
  using Callback = std::function<void(const Result&)>;

  /// The graph's last node must join all its leaves. `onResult`, which may be empty, gets what reaches that node.
  Scheduler(const Graph& graph, Device device, SourceMaker makeSource, Callback onResult,
            SchedulerOptions options = {});

  /// Files queue for their turn, and any source waits for one of the same name to close. False if the run is ending.
  bool Add(SourceSpec spec);
  /// Whether a source of that name is queued or running, and has not been removed.
  bool Has(const std::string& name) const;
  /// That source ends after the frames that are on their way.
  void Remove(const std::string& name);

  /// Returns when every source has ended and every stage has finished.
  Summary Run();
  /// As Remove, for every source.
  void Stop();

  Progress GetProgress() const;
  Timings GetTimings() const;
  /// Those that are queued or running.
  std::vector<SourceSummary> Sources() const;

 private:
  friend class JobContext;
  using Clock = std::chrono::steady_clock;
  using Lock = std::unique_lock<std::mutex>;
  using FeedPointer = std::shared_ptr<Feed>;

  struct Waiting {
    SourceSpec spec;
    bool removed = false;
  };

  struct NodeState {
    std::unique_ptr<Gate> gate;
    StageSummary summary;
    ModelTime model;
    std::string lastFailure;
    FeedPointer derived;
    std::vector<JobPointer> batch;
    Clock::time_point batchDue;
    FeedPointer timer;  ///< Holds a credit while the timer's work is under way.
    Clock::time_point timerDue;
    PlanCache plans;
    SerialQueue offloaded;
  };

  // SchedulerSources.cpp; all need the mutex.
  FeedPointer MakeFeed(SourceSpec spec);
  void OpenSources();
  void Open(Waiting waiting);
  void EndDerivedFeeds();
  void CloseFinishedFeeds(Lock& lock);
  void Record(const SourceSummary& source);

  // Scheduler.cpp; all but Read need the mutex.
  void FinishStages(Lock& lock);
  void Dispatch();
  void AdmitFrames();
  void Read(const FeedPointer& feed, bool stopping);
  void Post(int priority, std::function<void()> task);
  int CreditLimit() const { return creditLimit_ + framesAwaited_ * static_cast<int>(feeds_.size()); }
  void TakeCredit(Feed& feed);
  void Release(Job& job);
  void NoteFailure(Feed& feed, size_t node, const std::string& message);

  // SchedulerTimings.cpp; NoteTime needs the mutex.
  void NoteTime(Work work, const Job& job, size_t node, Clock::time_point start, int frames = 0);
  static Clock::time_point OriginOf(const Job& job, Clock::time_point readAt);

  // SchedulerClock.cpp; all need the mutex.
  Clock::time_point RunWhatIsDue();
  void StartTimer(size_t node);
  bool JoinBatch(const JobPointer& job);
  void FlushBatch(NodeState& node);

  // SchedulerTravel.cpp; only PostVisit needs the mutex.
  void PostVisit(JobPointer job);
  void Travel(const JobPointer& job);
  Gate* GateFor(const Job& job) const;
  bool LeavesPool(const Job& job) const;
  bool Visit(const JobPointer& job);
  void Call(Job& job, StageContext& context);
  void Leave(const JobPointer& job, const std::optional<Error>& failure);
  void Observe(Job& job, bool failed) const;
  void Tick(const JobPointer& job);
  void Offload(const JobPointer& job, size_t node, std::function<void()> work);
  void Emit(const JobPointer& parent, Frame frame);

  const Graph& graph_;
  Device device_;
  SourceMaker makeSource_;
  Callback onResult_;
  SchedulerOptions options_;
  std::vector<int> consumers_;
  int creditLimit_;
  /// How many further frames of its source a frame may wait for, in all stages together.
  int framesAwaited_ = 0;
  int awaitingStages_ = 0;
  bool merges_ = false;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Waiting> waitingFiles_;
  std::deque<Waiting> waitingOthers_;
  std::list<FeedPointer> feeds_;
  /// For each name, its place in the summary.
  std::map<std::string, size_t> places_;
  size_t feedsOpened_ = 0;
  size_t sourcesClosed_ = 0;
  uint64_t admissions_ = 0;
  int credits_ = 0;
  int tasks_ = 0;
  bool running_ = false;
  bool stopping_ = false;
  bool ending_ = false;  ///< No source is left, and none can be added.
  size_t allocationsSeen_ = 0;
  Summary summary_;
  Clock::time_point madeAt_ = Clock::now();
  Histogram latency_;
  std::deque<NodeState> nodes_;  // Last, so that its threads end first.
};

}  // namespace MxBase
