#include "MxBase/Media/Read/StampRepair.h"

extern "C" {
#include <libavcodec/packet.h>
#include <libavutil/avutil.h>
}

#include <algorithm>
#include <cmath>
#include <utility>

namespace MxBase {
namespace {

// Further than frames are reordered.
constexpr double kLeapSeconds = 2;
constexpr size_t kLongestRunOfStrays = 16;

int64_t TicksOf(const AVPacket& packet) {
  return packet.pts != AV_NOPTS_VALUE ? packet.pts : packet.dts;
}

double Between(int64_t from, int64_t to) {
  return static_cast<double>(to) - static_cast<double>(from);
}

}  // namespace

StampRepair::StampRepair(double secondsPerTick, double frameInterval, bool reorders, bool snapsToSeconds)
    : ticksPerSecond_(1 / secondsPerTick),
      step_(std::max<int64_t>(1, std::llround(frameInterval / secondsPerTick))),
      reorders_(reorders),
      snapsToSeconds_(snapsToSeconds) {}

AvPointer<AVPacket> StampRepair::Next(const std::function<AvPointer<AVPacket>()>& read) {
  if (ahead_.empty()) ahead_.push_back(read());
  const AVPacket* front = ahead_.front().get();
  const auto isNear = [&](int64_t earlier) { return AreNear(TicksOf(*front), earlier); };
  if (front != nullptr && !recent_.empty() && TicksOf(*front) != AV_NOPTS_VALUE &&
      std::ranges::none_of(recent_, isNear))
    MendStrays(read);
  AvPointer<AVPacket> packet = std::move(ahead_.front());
  ahead_.pop_front();
  if (!packet || TicksOf(*packet) == AV_NOPTS_VALUE) return packet;
  if (snapsToSeconds_) Unsnap(*packet);
  recent_.push_back(TicksOf(*packet));
  if (recent_.size() > kLongestRunOfStrays) recent_.pop_front();
  return packet;
}

bool StampRepair::AreNear(int64_t a, int64_t b) const {
  // With few frames a second, reordering reaches further.
  constexpr double kReorderedFrames = 32;
  return a != AV_NOPTS_VALUE && b != AV_NOPTS_VALUE &&
         std::abs(Between(a, b)) <=
             std::max(kLeapSeconds * ticksPerSecond_, kReorderedFrames * static_cast<double>(step_));
}

// Around a real pause, reordered frames of both sides mingle. After strays the old timestamps go on for good.
void StampRepair::MendStrays(const std::function<AvPointer<AVPacket>()>& read) {
  const int64_t first = TicksOf(*ahead_[0]);
  const auto [earliest, latest] = std::ranges::minmax(recent_);
  if (first > earliest && first < latest) return;
  while (ahead_.size() <= 2 * kLongestRunOfStrays + 1 && ahead_.back()) ahead_.push_back(read());
  const auto back = std::ranges::find_if(
      ahead_, [&](const auto& packet) { return packet && AreNear(TicksOf(*packet), recent_.back()); });
  const auto count = static_cast<size_t>(back - ahead_.begin());
  if (back == ahead_.end() || count > kLongestRunOfStrays) return;
  // Timestamps that start over also come back in the end, but not with a leap.
  if (AreNear(TicksOf(*ahead_[count - 1]), TicksOf(**back))) return;
  const auto leaps = [&](const auto& one, const auto& next) {
    return !next || !AreNear(TicksOf(*one), TicksOf(*next));
  };
  if (reorders_ && std::cmp_less(std::adjacent_find(back, ahead_.end(), leaps) - back, kLongestRunOfStrays)) return;
  for (size_t i = 0; i < count; ++i)
    ahead_[i]->pts = ahead_[i]->dts = recent_.back() + step_ * static_cast<int64_t>(i + 1);
  strays_ += static_cast<int64_t>(count);
}

// The steps within a second are true, and the step into the next is not.
void StampRepair::Unsnap(AVPacket& packet) {
  constexpr double kLongestLag = 1.5;
  const int64_t snapped = TicksOf(packet);
  const std::optional<int64_t> before = std::exchange(lastSnapped_, snapped);
  if (!before) return;
  if (snapped % std::llround(ticksPerSecond_) != 0 && snapped > *before) step_ = snapped - *before;
  const int64_t smooth = recent_.back() + step_;
  if (std::abs(Between(smooth, snapped)) < kLongestLag * ticksPerSecond_) packet.pts = packet.dts = smooth;
}

}  // namespace MxBase
