// What happens by the clock: stages' timers, and batches that have waited long enough.
#include <algorithm>

#include "MxBase/Core/Seconds.h"
#include "MxBase/Pipeline/Scheduler/Scheduler.h"

namespace MxBase {

// Returns when to come again.
Scheduler::Clock::time_point Scheduler::RunWhatIsDue() {
  const Clock::time_point now = Clock::now();
  Clock::time_point next = now + std::chrono::hours(1);
  // Files are in no hurry, and fill a batch if they are given the time.
  const bool live =
      std::ranges::any_of(feeds_, [](const FeedPointer& feed) { return feed->spec.live && !feed->IsDerived(); });
  for (size_t i = 0; i < nodes_.size(); ++i) {
    NodeState& node = nodes_[i];
    if (live && node.batchDue <= now) FlushBatch(node);
    if (live && !node.batch.empty()) next = std::min(next, node.batchDue);
    if (!node.timer || ending_) continue;
    if (node.timerDue <= now) {
      if (node.timer->credits == 0) StartTimer(i);
      const Clock::duration interval = ToDuration(graph_[i].contract.clockSeconds);
      node.timerDue = node.timerDue + interval > now ? node.timerDue + interval : now + interval;
    }
    next = std::min(next, node.timerDue);
  }
  return next;
}

void Scheduler::StartTimer(size_t node) {
  const auto job = std::make_shared<Job>(nodes_[node].timer, Reading{Reading::Kind::Nothing}, consumers_);
  job->node = node;
  TakeCredit(*job->feed);
  const auto tick = [this, job] { Tick(job); };
  graph_[node].Is().blocks ? nodes_[node].offloaded.Post(tick) : Post(static_cast<int>(node), tick);
}

// True if the job completes the batch, and so takes the others through the stage.
bool Scheduler::JoinBatch(const JobPointer& job) {
  NodeState& node = nodes_[job->node];
  const Batching batching = graph_[job->node].batching;
  if (std::ssize(node.batch) + 1 == batching.size) {
    job->companions = std::exchange(node.batch, {});
    return true;
  }
  if (node.batch.empty()) {
    node.batchDue = Clock::now() + ToDuration(batching.seconds);
    changed_.notify_all();
  }
  node.batch.push_back(job);
  return false;
}

void Scheduler::FlushBatch(NodeState& node) {
  if (node.batch.empty()) return;
  JobPointer leader = std::move(node.batch.back());
  node.batch.pop_back();
  leader->companions = std::exchange(node.batch, {});
  PostVisit(std::move(leader));
}

}  // namespace MxBase
