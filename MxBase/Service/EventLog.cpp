#include "MxBase/Service/EventLog.h"

#include <algorithm>

#include "MxBase/Service/Replies.h"

namespace MxBase::Service {

// Starting from the clock keeps a client's Last-Event-ID good across a restart.
EventLog::EventLog() : last_(std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1)) {}

// They get low numbers, so that a client which reconnects does not take them for new.
void EventLog::Restore(const std::vector<std::string>& events) {
  std::deque<Event> restored;
  for (const std::string& json : events) restored.push_back(DescribeEvent(json, std::ssize(restored) + 1, true));
  const std::scoped_lock lock(mutex_);
  events_ = std::move(restored);
}

void EventLog::Add(const std::string& json) {
  const std::scoped_lock lock(mutex_);
  ++totals_[events_.emplace_back(DescribeEvent(json, ++last_, false)).type];
  if (events_.size() > kCapacity) events_.pop_front();
  added_.notify_all();
}

std::vector<std::string> EventLog::Before(int64_t sequence, const Filter& filter, size_t limit) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> found;
  for (auto event = events_.rbegin(); event != events_.rend() && found.size() < limit; ++event) {
    if (event->sequence < sequence && filter.Takes(*event)) found.push_back(event->json);
  }
  return found;
}

int64_t EventLog::LastSequence() const {
  const std::scoped_lock lock(mutex_);
  return last_;
}

Reply::Stream EventLog::Stream(int64_t from, const Filter& filter) const {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  constexpr size_t kBatchBytes = size_t{64} * 1024;
  return [this, filter, after = std::min(from, LastSequence()),
          lastSent = Clock::time_point()](std::string& text) mutable {
    if (lastSent == Clock::time_point()) text = "retry: 1000\n\n";
    std::unique_lock lock(mutex_);
    added_.wait_for(lock, text.empty() ? 250ms : 0ms,
                    [&] { return !events_.empty() && events_.back().sequence > after; });
    for (auto event = std::ranges::upper_bound(events_, after, {}, &Event::sequence);
         event != events_.end() && text.size() < kBatchBytes; ++event) {
      after = event->sequence;
      if (filter.Takes(*event)) text += fmt::format("id: {}\ndata: {}\n\n", event->sequence, event->json);
    }
    const auto now = Clock::now();
    if (text.empty() && now - lastSent > 10s) text = ":\n\n";  // Proxies close what stays silent.
    if (!text.empty()) lastSent = now;
    return true;
  };
}

std::map<std::string, int64_t> EventLog::Totals() const {
  const std::scoped_lock lock(mutex_);
  return totals_;
}

}  // namespace MxBase::Service
