#include "MxBase/Media/Read/FrameReader.h"

extern "C" {
#include <libavcodec/packet.h>
#include <libavutil/avutil.h>
}

#include <algorithm>
#include <cmath>
#include <utility>

namespace MxBase {

bool Packet::IsKeyframe() const {
  return (data->flags & AV_PKT_FLAG_KEY) != 0;
}

void FrameReader::Send(Packet packet) {
  constexpr size_t kMostHeld = 300;
  if (packet.track != track_) {
    Drain();
    keyframes_.emplace(*packet.track);
  }
  const bool continues = std::exchange(track_, packet.track) == packet.track && decoder_ && !packet.resumeAt;
  MeasureInterval(StampOf(packet), packet);
  missed_ += packet.lostBefore;
  if (packet.IsKeyframe()) packet.lostBefore += DiscardHeld();

  const std::optional<double> stamp = continues ? StampOf(packet) : std::nullopt;
  const bool expendable = stamp && (packet.late || !MayOpenPeriod(*stamp));
  // Where frames are reordered, some that follow a keyframe are predicted from those before it.
  // Leaving out held packets restarts the decoder, which would lose the frames that its threads are working on.
  const bool canWait = expendable && !packet.late && !decoder_->Reorders() && held_.size() < kMostHeld &&
                       !(decoding_.mayDelay && decoding_.threads > 1);
  const bool skippable = skipUnreferenced_ && MaySkip(packet, continues);
  const bool smeared = keyframes_->IsSmeared(*packet.data);
  if (smeared) packet.data->flags |= AV_PKT_FLAG_DISCARD;
  smeared_ += smeared ? 1 : 0;
  held_.push_back({std::move(packet), expendable || skippable || smeared});
  if (canWait) return;
  std::ranges::move(held_, std::back_inserter(ready_));
  held_.clear();
}

void FrameReader::Drain() {
  if (std::exchange(track_, nullptr)) ready_.push_back({{.lostBefore = DiscardHeld()}});
}

std::optional<NumberedFrame> FrameReader::Receive(bool unwantedKeyframesToo) {
  while (true) {
    if (std::optional<DecodedFrame> decoded = decoder_ ? decoder_->Receive() : std::nullopt) {
      NumberedFrame frame = Number(std::move(*decoded));
      frame.wanted = Take(frame);
      if (!frame.wanted && !(unwantedKeyframesToo && frame.decoded.intra)) continue;
      frame.decoded.picture = decoder_->TakePicture();
      return frame;
    } else if (std::exchange(draining_, false)) {
      CloseDecoder();
    } else if (ready_.empty()) {
      return std::nullopt;
    } else {
      const Entry entry = std::move(ready_.front());
      ready_.pop_front();
      Feed(entry);
    }
  }
}

void FrameReader::Suspend() {
  ready_.clear();
  held_.clear();
  unseen_.clear();
  firstOfPeriod_.clear();
  keyframes_.emplace(*track_);
  lastStamp_.reset();
  decoder_->Restart();
}

std::optional<DecodedFrame> FrameReader::DecodeAlone(const Packet& packet) {
  return decoder_ ? decoder_->DecodeAlone(*packet.data) : std::nullopt;
}

NumberedFrame FrameReader::Pass(DecodedFrame picture, double stamp, const Packet& latest) {
  MeasureInterval(stamp, latest);
  picture.seconds = stamp;
  receipt_ = latest.receipt;
  late_ = false;
  NumberedFrame frame = Number(std::move(picture));
  frame.wanted = Take(frame);
  return frame;
}

std::optional<double> FrameReader::StampOf(const Packet& packet) const {
  const bool inOrder = decoder_ && !decoder_->Reorders();
  const int64_t ticks = packet.data->pts == AV_NOPTS_VALUE && inOrder ? packet.data->dts : packet.data->pts;
  if (ticks == AV_NOPTS_VALUE) return std::nullopt;
  return static_cast<double>(ticks) * packet.track->secondsPerTick;
}

// A camera does not tell its rate, and probing for it would delay the first picture by seconds.
void FrameReader::MeasureInterval(std::optional<double> stamp, const Packet& packet) {
  constexpr double kLongestStep = 2;
  constexpr double kWeight = 0.1;
  const std::optional<double> before = std::exchange(lastStamp_, stamp);
  if (packet.track->frameInterval > 0) {
    interval_ = packet.track->frameInterval;
  } else if (stamp && before && packet.lostBefore == 0 && std::abs(*stamp - *before) < kLongestStep) {
    interval_ = std::max(0.001, interval_ + kWeight * (*stamp - *before - interval_));
  }
}

int64_t FrameReader::PeriodOf(double time) const {
  return PeriodAt(time, interval_, maxFps_);
}

bool FrameReader::MayOpenPeriod(double stamp) {
  const std::optional<double> time = maxFps_ > 0 ? clock_.Foresee(stamp) : std::nullopt;
  if (!time) return true;
  if (PeriodOf(*time) <= lastPeriod_) return false;
  double& first = firstOfPeriod_.try_emplace(PeriodOf(*time), stamp).first->second;
  first = std::min(first, stamp);
  return first == stamp;
}

// A skipped frame is counted by its stamp. So it needs one, and must be a frame that would have been shown: those
// before the opening keyframe are not, nor those that an edit list hides.
bool FrameReader::MaySkip(const Packet& packet, bool continues) {
  const std::optional<double> stamp = StampOf(packet);
  if (!continues || packet.IsKeyframe()) openingStamp_ = continues ? std::nullopt : stamp;
  const bool hidden = (packet.data->flags & AV_PKT_FLAG_DISCARD) != 0 || stamp < openingStamp_;
  return continues && stamp && !hidden;
}

int64_t FrameReader::DiscardHeld() {
  int64_t count = 0;
  for (; !held_.empty(); held_.pop_front()) count += 1 + held_.front().packet.lostBefore;
  return count;
}

void FrameReader::Feed(const Entry& entry) {
  // More than any decoder holds back.
  constexpr size_t kMostUnseen = 128;
  const Packet& packet = entry.packet;
  count_ += packet.lostBefore;
  if (!packet.data) {
    if (decoder_) decoder_->Send(nullptr);
    draining_ = true;
    return;
  }
  if (!decoder_) decoder_.emplace(packet.track, device_, decoding_);
  if (packet.lostBefore > 0) decoder_->Restart();
  if (packet.resumeAt) clock_.ResumeAt(*packet.resumeAt);
  if (const std::optional<double> stamp = StampOf(packet)) unseen_.push_back({*stamp, entry.expendable});
  for (; unseen_.size() > kMostUnseen; unseen_.pop_front()) count_ += unseen_.front().expendable ? 1 : 0;
  late_ = packet.late;
  receipt_ = packet.receipt;
  decoder_->Send(packet.data.get(), entry.expendable);
}

void FrameReader::CloseDecoder() {
  lastDamage_ = LastDamage();
  earlierDamage_ = DamageCount();
  decoder_.reset();
  count_ += std::ranges::count(std::exchange(unseen_, {}), true, &Sent::expendable);
  firstOfPeriod_.clear();
  if (lastDecoded_ >= 0) clock_.ResumeAt(clock_.Last() + static_cast<double>(count_ - lastDecoded_) * interval_);
}

// The decoder gives frames late, so around a jump it holds packets of both runs of timestamps. Their order tells which.
int64_t FrameReader::CountSkippedBefore(double stamp, bool jumps) {
  const std::optional<double> before = std::exchange(lastSeenStamp_, stamp);
  int64_t count = 0;
  bool sentLater = false;
  std::erase_if(unseen_, [&](const Sent& other) {
    if (other.stamp == stamp && !std::exchange(sentLater, true)) return true;
    const bool earlier = other.stamp < stamp;
    const bool passed = sentLater ? earlier && (jumps || other.stamp > before) : earlier || jumps;
    count += passed && other.expendable ? 1 : 0;
    return passed;
  });
  return count;
}

NumberedFrame FrameReader::Number(DecodedFrame decoded) {
  if (decoded.seconds) count_ += CountSkippedBefore(*decoded.seconds, clock_.Jumps(decoded.seconds, interval_));
  const FrameClock::Tick tick = clock_.Next(decoded.seconds, interval_, count_ - lastDecoded_ - 1);
  if (tick.jumped) firstOfPeriod_.clear();
  jumped_ |= tick.jumped;
  lastDecoded_ = count_++;
  return {std::move(decoded),
          lastDecoded_,
          {tick.time, jumped_},
          maxFps_ > 0 ? std::max(interval_, 1 / maxFps_) : interval_,
          receipt_};
}

bool FrameReader::Take(const NumberedFrame& frame) {
  const int64_t period = maxFps_ > 0 ? PeriodOf(frame.tick.time) : frame.number;
  missed_ += late_ ? 1 : 0;
  if (late_ || period <= lastPeriod_) return false;
  const int64_t gap = std::min(period - lastPeriod_, frame.number - lastTaken_) - 1;
  if (maxFps_ == 0 || !jumped_) dropped_ += skipUnreferenced_ ? std::min(gap, missed_) : gap;
  missed_ = 0;
  lastPeriod_ = period;
  lastTaken_ = frame.number;
  jumped_ = false;
  firstOfPeriod_.erase(firstOfPeriod_.begin(), firstOfPeriod_.upper_bound(period));
  return true;
}

}  // namespace MxBase
