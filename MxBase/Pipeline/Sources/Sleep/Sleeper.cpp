// Decoding, and the decision to sleep. SleeperWatch.cpp has what happens in sleep.
#include "MxBase/Pipeline/Sources/Sleep/Sleeper.h"

extern "C" {
#include <libavcodec/packet.h>
}

#include "MxBase/Pipeline/Sources/Sleep/Periods.h"

namespace MxBase {
namespace {

// A stage's wish holds for this many frames, so that a busy source need not wait for those on their way.
constexpr int64_t kWishFrames = 10;
// More than a decoder holds back.
constexpr size_t kMostInDecoder = 128;
// For the most threads, and the deepest reordering that encoders use.
constexpr size_t kMostReadAhead = 28;

Packet CopyOf(const Packet& packet) {
  return {packet.track,  AvOwn(av_packet_clone(packet.data.get())), packet.lostBefore, packet.late, packet.resumeAt,
          packet.receipt};
}

}  // namespace

Sleeper::Sleeper(FrameReader reader, const std::optional<SleepTerms>& terms)
    : reader_(std::move(reader)),
      maySleep_(terms.has_value()),
      watch_(terms.value_or(SleepTerms()).motionThreshold),
      hearsay_(terms && terms->onlyNearFigures) {}

void Sleeper::Send(Packet packet) {
  if (!maySleep_) return packet.data ? reader_.Send(std::move(packet)) : reader_.Drain();
  if (packet.data) {
    if (std::exchange(track_, packet.track) != packet.track) keyframes_.emplace(*track_);
    packet.upsets =
        keyframes_->IsSmeared(*packet.data) || (packet.IsKeyframe() && keyframes_->ChangesParameters(*packet.data));
  }
  kept_.push_back(std::move(packet));
}

std::optional<NumberedFrame> Sleeper::Receive() {
  if (!maySleep_) return reader_.Receive();
  if (state_ == State::Deciding && CanDecide()) Decide();
  if (state_ == State::Previewing) hearsay_.AskedInPreview() ? Wake() : Clear();
  std::optional<NumberedFrame> frame;
  if (state_ == State::Watching) frame = Watch();
  if (state_ == State::Passing) frame = Pass();
  if (state_ == State::Decoding) frame = Decode();
  if (!frame || !frame->wanted) return std::nullopt;
  if (!frame->preview) lastGiven_ = frame->number;
  return frame;
}

bool Sleeper::WaitsForStages() const {
  return state_ == State::Previewing || (state_ == State::Deciding && !hearsay_.AskedSince(recent_));
}

void Sleeper::Hear(const Frame& frame) {
  if (maySleep_) hearsay_.Note(frame);
}

bool Sleeper::HasBacklog() const {
  if (state_ == State::Watching) return next_ < kept_.size() && (!IsKeyframeAt(next_) || EndOfLeadingFrames(next_));
  if (state_ == State::Deciding) return CanDecide();
  return state_ != State::Decoding || next_ < kept_.size();
}

std::optional<NumberedFrame> Sleeper::Decode() {
  while (true) {
    if (std::optional<NumberedFrame> frame = reader_.Receive(/*unwantedKeyframesToo=*/true)) {
      saved_ = std::max(0.0, saved_ - Sleep::kSpentPerSecond * frame->interval);
      if (frame->decoded.intra) NoteKeyframe(*frame);
      if (frame->wanted) return frame;
      if (state_ == State::Decoding) continue;
      // Nothing may be decided on a picture that the stages have not seen.
      base_.previewed = !hearsay_.AskedSince(recent_);
      return NumberedFrame{.decoded = frame->decoded, .wanted = base_.previewed, .preview = true};
    }
    while (next_ > 0 && (!IsKeyframeAt(0) || next_ > kMostInDecoder)) Forget(1);
    if (next_ == kept_.size()) return std::nullopt;
    const Packet& packet = kept_[next_++];
    packet.data ? reader_.Send(CopyOf(packet)) : reader_.Drain();
  }
}

void Sleeper::NoteKeyframe(const NumberedFrame& frame) {
  const double stamp = frame.decoded.seconds.value_or(NAN);
  size_t index = 0;
  while (index < next_ && !(IsKeyframeAt(index) && StampAt(index) == stamp)) ++index;
  if (index == next_) return;
  // Up to the sign that woke it, there is nothing to decide.
  const bool tooSoon = stamp >= base_.stamp && stamp < std::max(base_.stamp + Sleep::kKeyframeSeconds, reached_);
  const bool fit = !tooSoon && reader_.CanDecodeAlone();
  Forget(fit ? index : index + 1);
  if (fit) Rebase({frame.decoded, Blocks::Brightness(frame.decoded.picture), stamp, frame.number, frame.wanted});
}

void Sleeper::Rebase(Keyframe keyframe) {
  spanStart_ = base_.number;
  span_ = keyframe.stamp > base_.stamp ? keyframe.stamp - base_.stamp : 0;
  recent_ = std::max(spanStart_, std::min(lastGiven_, keyframe.number - kWishFrames));
  base_ = std::move(keyframe);
  reached_ = lookedAt_ = base_.stamp;
  state_ = State::Deciding;
}

// A decoder that reads ahead cannot take back what it meets there. How far it reads depends on its threads, so a fixed
// number of packets is examined.
size_t Sleeper::OrdinaryPacketsAhead() const {
  size_t end = 1;
  while (end < kept_.size() && IsOrdinary(end)) ++end;
  return end;
}

size_t Sleeper::ReadAhead() const {
  return suspended_ ? 0 : std::max(next_, reader_.MayDelay() ? kMostReadAhead : 0);
}

bool Sleeper::CanDecide() const {
  return kept_.size() >= ReadAhead() || OrdinaryPacketsAhead() < kept_.size();
}

void Sleeper::Decide() {
  const bool busy = hearsay_.AskedSince(recent_) || (base_.previewed && hearsay_.AskedInPreview());
  if (!busy) watch_.Heed(hearsay_.InterestIn(base_.decoded.orientation));
  const bool calm = watch_.Settle(std::move(base_.brightness), span_, !busy && !hearsay_.AskedSince(spanStart_));
  const bool reversible = OrdinaryPacketsAhead() >= ReadAhead();
  if (busy || !calm || keptAwake_ || !reversible || span_ > Sleep::kLongestSeconds) return Wake();
  if (!std::exchange(suspended_, true)) reader_.Suspend();
  next_ = std::min(EndOfLeadingFrames(0).value_or(1), next_);
  bytesHeld_ = 0;
  state_ = State::Watching;
}

void Sleeper::Wake() {
  state_ = State::Decoding;
  base_.decoded.picture = {};
  coming_ = {};
  if (!std::exchange(suspended_, false)) return Forget(1);
  // The stages have had these frames, but the decoder needs them again.
  for (size_t index = 0, end = EndOfLeadingFrames(0).value_or(kept_.size()); index < end; ++index) {
    Packet& packet = kept_[index];
    packet.data->flags |= AV_PKT_FLAG_DISCARD;
    packet = {packet.track, std::move(packet.data), 0, false, std::nullopt, packet.receipt};
  }
  next_ = 0;
}

void Sleeper::Forget(size_t count) {
  kept_.erase(kept_.begin(), kept_.begin() + static_cast<ptrdiff_t>(count));
  next_ -= count;
}

}  // namespace MxBase
