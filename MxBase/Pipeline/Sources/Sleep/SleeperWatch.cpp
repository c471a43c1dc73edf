// What a source does in its sleep.
extern "C" {
#include <libavcodec/packet.h>
}

#include <algorithm>
#include <cmath>

#include "MxBase/Core/Limits.h"
#include "MxBase/Pipeline/Sources/Sleep/Periods.h"
#include "MxBase/Pipeline/Sources/Sleep/Sleeper.h"

namespace MxBase {
namespace {

// A packet that is this much larger than those before it gets a look out of turn.
constexpr double kJump = 1.25;
constexpr size_t kSizesKept = 8;

// A look takes the largest of so many packets, since a repeated frame or a B-frame tells little.
constexpr size_t kCandidates = 4;
constexpr size_t kMostLeadingFrames = 16;

}  // namespace

std::optional<NumberedFrame> Sleeper::Watch() {
  for (; next_ < kept_.size(); ++next_) {
    const bool fits = next_ < Limits::kSleepPackets && bytesHeld_ < Limits::kSleepBytes &&
                      reached_ - base_.stamp <= Sleep::kLongestSeconds;
    if (keptAwake_ || !fits || !IsOrdinary(next_) || StampAt(next_) <= base_.stamp) break;
    const double stamp = StampAt(next_);
    if (stamp > reached_)
      saved_ = std::min(saved_ + Sleep::kSavedPerSecond * (stamp - reached_), Sleep::kMostSavedSeconds);
    if (IsKeyframeAt(next_) && stamp >= base_.stamp + Sleep::kKeyframeSeconds) {
      if (stamp < reached_) break;
      reached_ = stamp;
      const std::optional<size_t> end = EndOfLeadingFrames(next_);
      return end ? Judge(*end) : std::nullopt;
    }
    reached_ = std::max(reached_, stamp);
    bytesHeld_ += static_cast<size_t>(kept_[next_].data->size);
    if (!IsKeyframeAt(next_) && !SeemsStill(next_)) break;
  }
  if (next_ < kept_.size()) Wake();
  return std::nullopt;
}

// Whether it simply goes on from the packet before.
bool Sleeper::IsOrdinary(size_t index) const {
  const Packet& packet = kept_[index];
  return packet.data && packet.track == kept_[0].track && packet.lostBefore == 0 && !packet.resumeAt &&
         !packet.upsets && (packet.data->flags & (AV_PKT_FLAG_DISCARD | AV_PKT_FLAG_CORRUPT)) == 0 &&
         reader_.StampOf(packet);
}

// In an open group of pictures, some packets after a keyframe are shown before it. Null until all of them have come.
std::optional<size_t> Sleeper::EndOfLeadingFrames(size_t keyframe) const {
  if (!reader_.Reorders()) return keyframe + 1;
  for (size_t index = keyframe + 1; index < kept_.size(); ++index) {
    if (index > keyframe + kMostLeadingFrames || !IsOrdinary(index) || IsKeyframeAt(index) ||
        StampAt(index) > StampAt(keyframe)) {
      return index;
    }
  }
  return std::nullopt;
}

// Decoded without those before it, a frame shows on gray only what the codec could not predict. That tells of motion
// at any bitrate, which sizes and motion vectors do not: noise has both.
bool Sleeper::SeemsStill(size_t index) {
  const int size = kept_[index].data->size;
  const bool jumps = sizes_.size() == kSizesKept && size > kJump * std::ranges::max(sizes_);
  sizes_.push_back(size);
  if (sizes_.size() > kSizesKept) sizes_.pop_front();
  if (!jumps && reached_ - lookedAt_ < Sleep::kLookSeconds) return true;

  std::vector<const Packet*> candidates;
  for (size_t other = index; !IsKeyframeAt(other) && candidates.size() < kCandidates; --other)
    candidates.push_back(&kept_[other]);
  std::ranges::stable_sort(candidates, std::greater(), [](const Packet* packet) { return packet->data->size; });
  lookedAt_ = reached_;
  for (const Packet* candidate : candidates) {
    if (const std::optional<DecodedFrame> alone = reader_.DecodeAlone(*candidate))
      return !watch_.Stirs(Blocks::AwayFromGray(alone->picture));
  }
  return false;
}

std::optional<NumberedFrame> Sleeper::Judge(size_t end) {
  using enum MotionWatch::Verdict;
  const std::optional<DecodedFrame> decoded = reader_.DecodeAlone(kept_[next_]);
  if (decoded) coming_ = {*decoded, Blocks::Brightness(decoded->picture), reached_};
  const bool comparable = decoded && decoded->intra && decoded->orientation == base_.decoded.orientation;
  const MotionWatch::Verdict verdict = comparable ? watch_.Compare(coming_.brightness) : Moved;
  passing_.clear();
  for (size_t index = EndOfLeadingFrames(0).value_or(1); index < end; ++index) {
    if (index != next_) passing_.push_back(StampAt(index));
  }
  std::ranges::sort(passing_);
  if (verdict == Restless) {
    state_ = State::Previewing;
    return NumberedFrame{.decoded = coming_.decoded, .preview = true};
  }
  verdict == Still ? Clear() : Wake();
  return std::nullopt;
}

void Sleeper::Clear() {
  state_ = State::Passing;
}

// The packets go in their own order, to tell when the frames arrived.
std::optional<NumberedFrame> Sleeper::Pass() {
  while (!passing_.empty()) {
    if (next_ > 0) Forget(1);
    NumberedFrame frame = reader_.Pass(base_.decoded, passing_.front(), kept_[0]);
    passing_.pop_front();
    if (!frame.wanted) continue;
    frame.asleep = std::exchange(base_.shown, true);
    return frame;
  }
  Forget(next_);
  next_ = EndOfLeadingFrames(0).value_or(1);
  NumberedFrame frame = reader_.Pass(coming_.decoded, coming_.stamp, kept_[next_ - 1]);
  coming_.number = frame.number;
  coming_.shown = frame.wanted;
  Rebase(std::exchange(coming_, {}));
  return frame;
}

}  // namespace MxBase
