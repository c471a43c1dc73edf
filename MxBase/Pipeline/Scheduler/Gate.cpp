#include "MxBase/Pipeline/Scheduler/Gate.h"

#include <algorithm>
#include <deque>
#include <map>

namespace MxBase {
namespace {

class PerSourceGate final : public Gate {
 public:
  void Arrive(JobPointer job) override {
    Line& line = lines_[job->feed->id];
    line.early.emplace(job->sequence, std::move(job));
    Promote(line);
  }

  JobPointer Take() override {
    if (ready_.empty()) return nullptr;
    JobPointer job = std::move(ready_.front());
    ready_.pop_front();
    return job;
  }

  void Leave(Job& job) override {
    if (job.kind == Reading::Kind::End) {
      lines_.erase(job.feed->id);
      return;
    }
    Line& line = lines_[job.feed->id];
    ++line.next;
    Promote(line);
  }

 private:
  struct Line {
    uint64_t next = 0;
    std::map<uint64_t, JobPointer> early;
  };

  void Promote(Line& line) {
    if (auto found = line.early.extract(line.next)) ready_.push_back(std::move(found.mapped()));
  }

  std::map<size_t, Line> lines_;
  std::deque<JobPointer> ready_;
};

class MergingGate final : public Gate {
 public:
  void Expect(const Feed& feed) override { openFiles_ += feed.spec.live ? 0 : 1; }
  void Arrive(JobPointer job) override { perSource_.Arrive(std::move(job)); }

  JobPointer Take() override {
    if (busy_) return nullptr;
    while (JobPointer head = perSource_.Take()) heads_.push_back(std::move(head));
    auto next = std::ranges::find_if(heads_, [](const JobPointer& job) { return job->feed->spec.live; });
    if (next == heads_.end()) {
      if (heads_.empty() || heads_.size() < openFiles_) return nullptr;
      next = std::ranges::min_element(heads_, {},
                                      [](const JobPointer& job) { return std::pair(job->time, job->feed->id); });
    }
    JobPointer job = std::move(*next);
    heads_.erase(next);
    busy_ = true;
    return job;
  }

  void Leave(Job& job) override {
    if (job.kind == Reading::Kind::End && !job.feed->spec.live) --openFiles_;
    perSource_.Leave(job);
    job.ticket = tickets_++;
    busy_ = false;
  }

 private:
  PerSourceGate perSource_;
  std::vector<JobPointer> heads_;
  size_t openFiles_ = 0;
  uint64_t tickets_ = 0;
  bool busy_ = false;
};

class TicketGate final : public Gate {
 public:
  void Arrive(JobPointer job) override { waiting_.emplace(job->ticket, std::move(job)); }

  JobPointer Take() override {
    auto found = waiting_.extract(next_);
    return found ? std::move(found.mapped()) : nullptr;
  }

  void Leave(Job&) override { ++next_; }

 private:
  std::map<uint64_t, JobPointer> waiting_;
  uint64_t next_ = 0;
};

}  // namespace

std::unique_ptr<Gate> MakePerSourceGate() {
  return std::make_unique<PerSourceGate>();
}

std::unique_ptr<Gate> MakeMergingGate() {
  return std::make_unique<MergingGate>();
}

std::unique_ptr<Gate> MakeTicketGate() {
  return std::make_unique<TicketGate>();
}

}  // namespace MxBase
