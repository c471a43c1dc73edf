// How a job goes through the stages. A worker takes it as far as it can, so that its data stays in that core's cache.
#include <atomic>

#include "MxBase/Core/Fail.h"
#include "MxBase/Pipeline/Scheduler.h"
#include "MxBase/Runtime/StreamLease.h"

namespace MxBase {

class Scheduler::Context final : public StageContext {
 public:
  Context(Scheduler& scheduler, const JobPointer& job) : scheduler_(scheduler), job_(job) {}

  const SourceSpec& GetSource() const override { return job_->feed->spec; }

  Stream& GetStream() override { return *(lease_ ? *lease_ : lease_.emplace(scheduler_.device_)); }

  void Offload(std::function<void()> work) override { scheduler_.Offload(job_, job_->node, std::move(work)); }

  // The stage's call and the end of this visit may come in either order, and the later of them starts the next visit.
  std::function<void()> Postpone() override {
    retry_ = [&scheduler = scheduler_, job = job_, calls = std::make_shared<std::atomic<int>>()] {
      if (++*calls < 2) return;
      const Lock lock(scheduler.mutex_);
      scheduler.PostVisit(job);
    };
    return retry_;
  }

  void FinishStream() {
    if (lease_) (*lease_)->Synchronize();
  }

  void EndLease() { lease_.reset(); }
  const std::function<void()>& Retry() const { return retry_; }

 private:
  std::shared_ptr<void>& StateSlot() override { return job_->feed->stageStates[job_->node]; }

  Scheduler& scheduler_;
  const JobPointer& job_;
  std::optional<StreamLease> lease_;
  std::function<void()> retry_;
};

void Scheduler::Travel(const JobPointer& job) {
  while (job->node < graph_.size()) {
    job->TakeInput(graph_);
    if (Gate* gate = nodes_[job->node].gate.get()) {
      const Lock lock(mutex_);
      gate->Arrive(job);
      JobPointer next = gate->Take();
      if (next != job) {
        if (next) PostVisit(std::move(next));
        return;
      }
    }
    if (!Visit(job)) return;
  }
  const Lock lock(mutex_);
  Release(*job);
}

void Scheduler::PostVisit(JobPointer job) {
  const auto priority = static_cast<int>(job->node);
  Post(priority, [this, job = std::move(job)] {
    if (Visit(job)) Travel(job);
  });
}

// False if the stage has postponed the job, which then belongs to whoever retries it.
bool Scheduler::Visit(const JobPointer& job) {
  const size_t node = job->node;
  const Clock::time_point start = Clock::now();
  const bool acts = job->feed->actedOn[node];
  const bool processes = acts && job->kind == Reading::Kind::Frame && !job->failure;
  Context context(*this, job);
  std::optional<Error> failure;
  try {
    if (acts) Call(*job, context);
    context.FinishStream();
  } catch (...) {
    failure = CurrentError();
  }
  context.EndLease();
  if (context.Retry()) {
    context.Retry()();
    return false;
  }
  if (failure && processes && !graph_[node].stage->IsOutput()) {
    Result& result = job->failure.emplace(job->frame);
    result.objects.clear();
    result.picture = {};
    result.error = failure;
  }
  if (node + 1 == graph_.size() && onResult_ && job->kind != Reading::Kind::End) {
    Offload(job, node, [this, result = job->failure.value_or(Result(job->frame))] { onResult_(result); });
  }
  job->GiveOutput();

  const Lock lock(mutex_);
  NoteTime(node, start, processes ? 1 : 0);
  if (failure) NoteFailure(*job->feed, node, failure->what());
  if (Gate* gate = nodes_[node].gate.get()) {
    gate->Leave(*job);
    if (JobPointer next = gate->Take()) PostVisit(std::move(next));
  }
  return true;
}

void Scheduler::Call(Job& job, Context& context) {
  Stage& stage = *graph_[job.node].stage;
  if (stage.GetOrder() != Stage::Order::Any) {
    if (job.sequence == 0) stage.OnSourceStart(context);
    if (job.frame.afterDiscontinuity) stage.OnDiscontinuity(context);
    if (job.kind == Reading::Kind::Event) stage.OnEvents(job.frame, context);
    if (job.kind == Reading::Kind::End) stage.OnSourceEnd(context);
  }
  if (job.kind == Reading::Kind::Frame && !job.failure) stage.Process(job.frame, context);
}

void Scheduler::Offload(const JobPointer& job, size_t node, std::function<void()> work) {
  const Lock lock(mutex_);
  nodes_[node].offloaded.Post([this, job, node, work = std::move(work)]() mutable {
    const Clock::time_point start = Clock::now();
    std::optional<Error> failure;
    try {
      work();
    } catch (...) {
      failure = CurrentError();
    }
    work = nullptr;
    const Lock doneLock(mutex_);
    NoteTime(node, start, 0);
    if (failure) NoteFailure(*job->feed, node, failure->what());
    Release(*job);
  });
  ++job->holds;
}

}  // namespace MxBase
