#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <mutex>

#include "MxBase/Core/SerialQueue.h"
#include "MxBase/Pipeline/Gate.h"

namespace MxBase {

/// Runs sources through a graph on a device's workers. docs/architecture.md tells how. Thread-safe.
class Scheduler {
 public:
  using SourceMaker = std::function<std::unique_ptr<Source>(const SourceSpec&)>;
  using Callback = std::function<void(const Result&)>;

  /// The graph's last node must join all its leaves. `onResult`, which may be empty, gets what reaches that node.
  Scheduler(const Graph& graph, Device device, SourceMaker makeSource, Callback onResult);

  /// Files queue for their turn.
  void Add(SourceSpec spec);
  /// Returns when every source has ended and every stage has finished.
  Summary Run();
  /// Sources end after the frames that are on their way.
  void Stop();
  Progress GetProgress() const;

 private:
  class Context;
  using Clock = std::chrono::steady_clock;
  using Lock = std::unique_lock<std::mutex>;

  struct NodeState {
    std::unique_ptr<Gate> gate;
    StageSummary summary;
    std::string lastFailure;
    SerialQueue offloaded;
  };

  // These need the mutex.
  void Dispatch();
  void OpenSources();
  void AdmitFrames();
  void Post(int priority, std::function<void()> task);
  void PostVisit(JobPointer job);
  void Release(Job& job);
  void NoteFailure(Feed& feed, size_t node, const std::string& message);
  void NoteTime(size_t node, Clock::time_point start, int frames);
  void CloseFinishedFeeds(Lock& lock);

  // These run on workers.
  void Read(const std::shared_ptr<Feed>& feed, bool stopping);
  void Travel(const JobPointer& job);

  bool Visit(const JobPointer& job);
  void Call(Job& job, Context& context);
  void Offload(const JobPointer& job, size_t node, std::function<void()> work);

  const Graph& graph_;
  Device device_;
  SourceMaker makeSource_;
  Callback onResult_;
  std::vector<int> consumers_;
  int creditLimit_;
  bool merges_ = false;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<SourceSpec> queued_;
  std::list<std::shared_ptr<Feed>> feeds_;
  size_t feedsOpened_ = 0;
  uint64_t admissions_ = 0;
  int credits_ = 0;
  int tasks_ = 0;
  bool running_ = false;
  bool stopping_ = false;
  size_t allocationsSeen_ = 0;
  Summary summary_;
  std::deque<NodeState> nodes_;  // Last, so that its threads end first.
};

}  // namespace MxBase
