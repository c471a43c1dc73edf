#include "MxBase/Stages/Pictures/Lookahead.h"

#include <algorithm>

#include "MxBase/Analytics/Cover.h"
#include "MxBase/Analytics/Durations.h"
#include "MxBase/Stages/Attachments.h"

namespace MxBase {
namespace {

constexpr double kSecondsBehind = 2;
constexpr size_t kMostFramesBehind = 256;

}  // namespace

void Lookahead::Add(const Frame& frame, Boxes boxes, int ahead) {
  std::unique_lock lock(mutex_);
  coming_.push_back(
      {frame.time, frame.interval, ahead, frame.attachments.Get<Resting>().detectors.empty(), false, std::move(boxes)});
  Wake(lock);
}

void Lookahead::Cut() {
  std::unique_lock lock(mutex_);
  coming_.empty() ? past_.clear() : void(coming_.back().lastBeforeCut = true);
  Wake(lock);
}

void Lookahead::StopWaiting() {
  std::unique_lock lock(mutex_);
  if (!coming_.empty()) coming_.back().lastAwaited = true;
  Wake(lock);
}

void Lookahead::Wake(std::unique_lock<std::mutex>& lock) {
  const std::function<void()> wake = std::exchange(wake_, nullptr);
  lock.unlock();
  if (wake) wake();
}

std::optional<std::vector<Box>> Lookahead::CoverOf(const Frame& frame, StageContext& context) {
  const std::scoped_lock lock(mutex_);
  const Entry& present = coming_.front();
  // It goes by the frames' times alone, so that results from files do not depend on timing.
  std::vector<Glimpse> ahead;
  for (size_t i = 0; !coming_[i].lastBeforeCut && !coming_[i].lastAwaited && std::cmp_less(i, present.ahead); ++i) {
    if (Exceeds(coming_[i].time + coming_[i].interval - frame.time, kCoverSecondsAhead)) break;
    if (i + 1 == coming_.size()) {
      wake_ = context.Postpone();
      return std::nullopt;
    }
    ahead.push_back({coming_[i + 1].time - frame.time, coming_[i + 1].boxes.lasting});
  }
  // However long a detector rests, what it last saw holds.
  while (past_.size() > (present.looked ? 0 : 1) &&
         (past_.size() > kMostFramesBehind || Exceeds(frame.time - past_.back().time, kSecondsBehind))) {
    past_.pop_back();
  }
  std::vector<Glimpse> behind;
  for (const Entry& entry : past_) behind.push_back({frame.time - entry.time, entry.boxes.lasting});

  std::vector<Box> cover = present.boxes.all;
  for (const auto& glimpses : {behind, ahead})
    std::ranges::copy(CoverOfMissed(present.boxes.all, glimpses), std::back_inserter(cover));
  if (present.looked) past_.push_front(present);
  if (present.lastBeforeCut) past_.clear();
  coming_.pop_front();
  return cover;
}

}  // namespace MxBase
