#pragma once

#include <deque>

#include "MxBase/Media/Read/FrameReader.h"
#include "MxBase/Pipeline/SourceSpec.h"
#include "MxBase/Pipeline/Sources/Sleep/Hearsay.h"

namespace MxBase {

/// A FrameReader that leaves out the decoding from one keyframe to the next while nothing happens. It holds the packets
/// until that is known, so their frames come late: either decoded after all, or repeating the keyframe's picture.
/// All that it decides follows from the packets and from what the stages say, never from timing.
class Sleeper {
 public:
  /// Without `terms` it never sleeps, and adds nothing to `reader`.
  Sleeper(FrameReader reader, const std::optional<SleepTerms>& terms);

  /// As FrameReader's. While WaitsForStages, Receive must wait until all its frames have been heard.
  void Send(Packet packet);
  void Drain() { Send({}); }
  std::optional<NumberedFrame> Receive();

  bool WaitsForStages() const;
  /// Thread-safe.
  void Hear(const Frame& frame);
  void StayAwake(bool awake) { keptAwake_ = awake; }

  /// Whether Receive may have more without a further packet.
  bool HasBacklog() const;
  bool IsAsleep() const { return suspended_; }
  /// The length of the video that it holds back while asleep.
  double SecondsHeld() const { return state_ == State::Watching ? reached_ - base_.stamp : 0; }
  /// How far a live source may fall behind in return for having slept.
  double SecondsSaved() const { return saved_; }
  const FrameReader& Reader() const { return reader_; }

 private:
  enum class State {
    Decoding,
    Deciding,    ///< Whether to sleep from `base_` on, which has just been given.
    Watching,    ///< The packets after `base_`.
    Previewing,  ///< The stages are looking at `coming_`.
    Passing,     ///< The frames up to `coming_` are being given.
  };

  struct Keyframe {
    DecodedFrame decoded;
    Blocks brightness;
    double stamp = 0;
    int64_t number = 0;
    /// Whether the stages have had its picture in a frame, or in a preview.
    bool shown = false;
    bool previewed = false;
  };

  std::optional<NumberedFrame> Decode();
  void NoteKeyframe(const NumberedFrame& frame);
  void Rebase(Keyframe keyframe);
  size_t OrdinaryPacketsAhead() const;
  size_t ReadAhead() const;
  bool CanDecide() const;
  void Decide();
  void Wake();

  std::optional<NumberedFrame> Watch();
  bool IsOrdinary(size_t index) const;
  std::optional<size_t> EndOfLeadingFrames(size_t keyframe) const;
  bool SeemsStill(size_t index);
  std::optional<NumberedFrame> Judge(size_t end);
  void Clear();
  std::optional<NumberedFrame> Pass();

  double StampAt(size_t index) const { return reader_.StampOf(kept_[index]).value_or(NAN); }
  bool IsKeyframeAt(size_t index) const { return kept_[index].data && kept_[index].IsKeyframe(); }
  void Forget(size_t count);

  FrameReader reader_;
  bool maySleep_;
  MotionWatch watch_;
  Hearsay hearsay_;
  bool keptAwake_ = false;
  State state_ = State::Decoding;
  /// Whether the reader's decoder has been stopped.
  bool suspended_ = false;

  std::shared_ptr<const VideoTrack> track_;
  std::optional<KeyframeWatch> keyframes_;
  /// From the keyframe that sleep began with, or may begin with. One without data ends its track.
  std::deque<Packet> kept_;
  /// The first that has not been decoded or watched.
  size_t next_ = 0;

  Keyframe base_{.stamp = NAN};
  /// The number of the base before it and the seconds since, and the frame from which a stage's wish still holds.
  int64_t spanStart_ = 0;
  double span_ = 0;
  int64_t recent_ = 0;
  int64_t lastGiven_ = 0;
  Keyframe coming_;
  /// The stamps of the frames before it that are still to be given, in order.
  std::deque<double> passing_;

  /// Stamps: the latest among the watched packets, and that of the latest look at one.
  double reached_ = 0;
  double lookedAt_ = 0;
  size_t bytesHeld_ = 0;
  std::deque<int> sizes_;
  double saved_ = 0;
};

}  // namespace MxBase
