#include "MxBase/Media/StampRepair.h"

extern "C" {
#include <libavcodec/packet.h>
#include <libavutil/avutil.h>
}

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

StampRepair::StampRepair(double secondsPerTick, double frameInterval, bool snapsToSeconds)
    : ticksPerSecond_(1 / secondsPerTick),
      step_(std::max<int64_t>(1, std::llround(frameInterval / secondsPerTick))),
      snapsToSeconds_(snapsToSeconds) {}

AvPointer<AVPacket> StampRepair::Next(const std::function<AvPointer<AVPacket>()>& read) {
  if (ahead_.empty()) ahead_.push_back(read());
  const AVPacket* front = ahead_.front().get();
  if (front != nullptr && last_ && TicksOf(*front) != AV_NOPTS_VALUE && !Follows(TicksOf(*front), 1)) MendStrays(read);
  AvPointer<AVPacket> packet = std::move(ahead_.front());
  ahead_.pop_front();
  if (!packet || TicksOf(*packet) == AV_NOPTS_VALUE) return packet;
  if (snapsToSeconds_) Unsnap(*packet);
  last_ = TicksOf(*packet);
  return packet;
}

bool StampRepair::Follows(int64_t ticks, size_t steps) const {
  // With few frames a second, reordering reaches further.
  constexpr double kReorderedFrames = 32;
  const auto step = static_cast<double>(step_);
  return ticks != AV_NOPTS_VALUE && std::abs(Between(*last_, ticks) - static_cast<double>(steps) * step) <=
                                        std::max(kLeapSeconds * ticksPerSecond_, kReorderedFrames * step);
}

void StampRepair::MendStrays(const std::function<AvPointer<AVPacket>()>& read) {
  for (size_t count = 1; count <= kLongestRunOfStrays; ++count) {
    if (count == ahead_.size()) ahead_.push_back(read());
    if (!ahead_[count]) return;
    // Timestamps that start over also come back in the end, but not with a leap.
    const int64_t back = TicksOf(*ahead_[count]);
    if (!Follows(back, count + 1) || Follows(TicksOf(*ahead_[count - 1]), count)) continue;
    if (std::abs(Between(TicksOf(*ahead_[count - 1]), back)) < kLeapSeconds * ticksPerSecond_) return;
    for (size_t i = 0; i < count; ++i) ahead_[i]->pts = ahead_[i]->dts = *last_ + step_ * static_cast<int64_t>(i + 1);
    strays_ += static_cast<int64_t>(count);
    return;
  }
}

// The steps within a second are true, and the step into the next is not.
void StampRepair::Unsnap(AVPacket& packet) {
  constexpr double kLongestLag = 1.5;
  const int64_t snapped = TicksOf(packet);
  const std::optional<int64_t> before = std::exchange(lastSnapped_, snapped);
  if (!before) return;
  if (snapped % std::llround(ticksPerSecond_) != 0 && snapped > *before) step_ = snapped - *before;
  const int64_t smooth = *last_ + step_;
  if (std::abs(Between(smooth, snapped)) < kLongestLag * ticksPerSecond_) packet.pts = packet.dts = smooth;
}

}  // namespace MxBase
