#pragma once

#include <atomic>

#include "MxBase/Core/Fail.h"
#include "MxBase/Pipeline/Results/EventId.h"
#include "MxBase/Pipeline/Scheduler/Scheduler.h"

namespace MxBase {

/// What the scheduler offers a stage while it visits with one job.
class JobContext final : public StageContext {
 public:
  JobContext(Scheduler& scheduler, const JobPointer& job) : scheduler_(scheduler), job_(job) {}

  const SourceSpec& GetSource() const override { return job_->feed->spec; }
  Stream& GetStream() override { return *(job_->stream ? *job_->stream : job_->stream.emplace(scheduler_.device_)); }
  void Offload(std::function<void()> work) override { scheduler_.Offload(job_, job_->node, std::move(work)); }
  void Emit(Frame frame) override { scheduler_.Emit(job_, std::move(frame)); }
  int FramesThatMayFollow() const override { return job_->mostFollowers / std::max(1, scheduler_.awaitingStages_); }

  void WhenThrough(int followers, std::function<void()> call) override {
    job_->mostFollowers = std::min(job_->mostFollowers, followers);
    job_->whenThrough.push_back(std::move(call));
  }

  void SkipStages(size_t count) override {
    if (count > scheduler_.graph_[job_->node].laterParts)
      Fail(ErrorCode::InvalidArgument, "a stage can skip only its own later parts");
    job_->skipFrom = job_->node + 1;
    job_->skipTo = job_->skipFrom + count;
  }

  void Raise(const std::string& type, const Params& fields) override { RaiseAt(job_->time, type, fields); }

  void RaiseAt(double time, const std::string& type, Params fields) override {
    if (type.empty()) Fail(ErrorCode::InvalidArgument, "an event needs a type");
    if (job_->kind == Reading::Kind::Nothing) Fail(ErrorCode::InvalidArgument, "a Clock notice cannot raise events");
    for (const char* own : {"id", "type", "source", "time", "timestamp"}) {
      if (fields.Has(own)) Fail(ErrorCode::InvalidArgument, "the event '{}' cannot set the field '{}'", type, own);
    }
    AddTextOfTrack(fields);
    std::vector<ResultEvent>& events = job_->frame.events;
    // An unordered stage cannot count a source's events, so it counts the frame's.
    const std::string place = IsOrdered() ? fmt::format("{} {}", job_->node, Seat().eventsRaised++)
                                          : fmt::format("{} {}.{}", job_->node, job_->sequence, events.size());
    ResultEvent& event = events.emplace_back(ResultEvent{"", type, std::move(fields)});
    event.id = EventId(job_->feed->eventSeed, place, job_->time, event);
    event.delay = std::max(0.0, job_->time - time);
  }

  Image CopyPicture() override {
    const Image& picture = job_->frame.picture;
    if (picture.Empty()) Fail(ErrorCode::Unsupported, "the source '{}' has no pictures", job_->frame.source);
    PlanCache& plans = scheduler_.nodes_[job_->node].plans;
    return picture.Desc().format == PixelFormat::Bgr ? PaintableCopy(picture, plans, GetStream())
                                                     : OnHost(ToBgr(picture, plans, GetStream()), GetStream());
  }

  Frame& GetFrame() override { return job_->frame; }

  std::vector<Frame*> Batch() override {
    std::vector<Frame*> frames{&job_->frame};
    for (const JobPointer& companion : job_->companions) frames.push_back(&companion->frame);
    return frames;
  }

  // The stage's call and the end of this visit may come in either order, and the later of them starts the next visit.
  std::function<void()> Postpone() override {
    retry_ = [&scheduler = scheduler_, job = job_, calls = std::make_shared<std::atomic<int>>()] {
      if (++*calls < 2) return;
      const Scheduler::Lock lock(scheduler.mutex_);
      scheduler.PostVisit(job);
    };
    return retry_;
  }

  const std::function<void()>& Retry() const { return retry_; }

  /// Runs `call` and the work that it queues, and gives their failure.
  template <typename Call>
  std::optional<Error> Attempt(const Call& call) {
    // A capture that the application has open is none of the pipeline's business.
    const CaptureModeGuard guard(CaptureMode::ThreadLocal);
    std::optional<Error> failure;
    try {
      call();
      if (KeepsStream()) return failure;
      if (job_->stream) (*job_->stream)->Synchronize();
    } catch (...) {
      failure = CurrentError();
    }
    job_->stream.reset();
    return failure;
  }

 private:
  bool IsOrdered() const { return scheduler_.graph_[job_->node].Is().order != Traits::Order::Any; }
  Feed::Seat& Seat() const { return job_->feed->seats[job_->node]; }

  void AddTextOfTrack(Params& fields) const {
    const double* track =
        fields.Has("track") && !fields.Has("text") ? fields.All().at("track").GetIf<double>() : nullptr;
    const auto& texts = job_->frame.attachments.Get<TextsOfTracks>().texts;
    const auto found = track != nullptr ? texts.find(std::llround(*track)) : texts.end();
    if (found != texts.end()) fields.Set("text", found->second);
  }

  std::shared_ptr<void>& StateSlot(std::type_index type) override {
    if (!IsOrdered()) Fail(ErrorCode::InvalidArgument, "only an ordered stage can keep a state for each source");
    if (job_->kind == Reading::Kind::Nothing)
      Fail(ErrorCode::InvalidArgument, "a Clock notice has no source, and so no state or file");
    return Seat().states[type];
  }

  // Whether the next stage takes up the frame's commands at once, on this thread. A CPU has nobody to run them
  // meanwhile: there the worker does so now, which also gives each stage its own time.
  bool KeepsStream() const {
    const auto flows = [this](size_t place) {
      const Node& node = scheduler_.graph_[place];
      return job_->IsProcessedAt(place) && node.Is().staysOnStream && node.Is().order == Traits::Order::Any &&
             !node.Is().blocks && node.batching.size == 1;
    };
    return !retry_ && !scheduler_.device_.State().SharesHostMemory() && flows(job_->node) && flows(job_->node + 1);
  }

  Scheduler& scheduler_;
  const JobPointer& job_;

  std::function<void()> retry_;
};

}  // namespace MxBase
