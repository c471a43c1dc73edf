#pragma once

#include <deque>
#include <map>
#include <optional>

#include "MxBase/Media/Read/FrameClock.h"
#include "MxBase/Media/Read/KeyframeWatch.h"
#include "MxBase/Media/Read/PacketTape.h"
#include "MxBase/Media/Read/VideoDecoder.h"

namespace MxBase {

struct Packet {
  /// Another track than the last packet's means a new connection, or a file that starts again.
  std::shared_ptr<const VideoTrack> track;
  AvPointer<AVPacket> data;
  /// How many packets were dropped just before this one, which is then a keyframe.
  int64_t lostBefore = 0;
  /// Its frame comes too late to be of use, though later ones may be predicted from it.
  bool late = false;
  /// Set where the timestamps start over: the time of its frame.
  std::optional<double> resumeAt;
  TapeMark mark;

  bool IsKeyframe() const;
};

struct NumberedFrame {
  DecodedFrame decoded;
  int64_t number = 0;
  FrameClock::Tick tick;
  double interval = 0;
  /// Of the last packet that the decoder got.
  TapeMark mark;
};

/// Turns one source's packets into frames with a number and a time. Under a limit on their rate it gives the first
/// frame of each period, and avoids what decoding it can without changing which frames those are.
class FrameReader {
 public:
  /// `maxFps` is 0 for no limit. Frames that `skipUnreferenced` leaves out keep their numbers. A decoder that may
  /// delay frames must get no packet that is late, or that follows lost ones.
  FrameReader(Device device, double maxFps, bool skipUnreferenced = false, const DecoderOptions& decoding = {})
      : device_(std::move(device)), maxFps_(maxFps), skipUnreferenced_(skipUnreferenced), decoding_(decoding) {}

  /// Call these two when Receive has nothing more. Drain brings out the frames that the decoder holds back.
  void Send(Packet packet);
  void Drain();
  std::optional<NumberedFrame> Receive();

  /// Frames that were late or lost. Those that are left out on purpose do not count.
  int64_t Dropped() const { return dropped_; }
  /// Frames that were skipped because their keyframe was lost.
  int64_t Smeared() const { return smeared_; }
  int64_t DamageCount() const { return earlierDamage_ + (decoder_ ? decoder_->DamageCount() : 0); }
  const std::string& LastDamage() const {
    return decoder_ && decoder_->DamageCount() > 0 ? decoder_->LastDamage() : lastDamage_;
  }

 private:
  struct Entry {
    Packet packet;  ///< Without data, it ends the track.
    bool expendable = false;
  };

  struct Sent {
    double stamp = 0;
    bool expendable = false;
  };

  std::optional<double> StampOf(const Packet& packet) const;
  void MeasureInterval(const Packet& packet);
  int64_t PeriodOf(double time) const;
  bool MayOpenPeriod(double stamp);
  bool MaySkip(const Packet& packet, bool continues);
  int64_t DiscardHeld();
  void Feed(const Entry& entry);
  void CloseDecoder();
  int64_t CountSkippedBefore(double stamp, bool jumps);
  NumberedFrame Number(DecodedFrame decoded);
  bool Take(const NumberedFrame& frame);

  Device device_;
  double maxFps_;
  bool skipUnreferenced_;
  DecoderOptions decoding_;
  std::shared_ptr<const VideoTrack> track_;
  std::optional<VideoDecoder> decoder_;
  std::optional<KeyframeWatch> keyframes_;
  FrameClock clock_;
  double interval_ = 0.04;
  std::optional<double> lastStamp_;
  /// The stamp of the keyframe that decoding began with, until the next keyframe.
  std::optional<double> openingStamp_;
  TapeMark mark_;

  std::deque<Entry> ready_;
  /// Packets that are decoded only if a wanted frame comes before the next keyframe.
  std::deque<Entry> held_;
  /// The packets whose frames the decoder still holds or has left out, in the order in which it got them.
  std::deque<Sent> unseen_;
  std::optional<double> lastSeenStamp_;
  /// The earliest stamp sent for each coming period.
  std::map<int64_t, double> firstOfPeriod_;
  bool draining_ = false;
  bool late_ = false;
  bool jumped_ = false;  ///< Since the last frame that was taken.

  int64_t count_ = 0;
  int64_t lastDecoded_ = -1;
  int64_t lastTaken_ = -1;
  int64_t lastPeriod_ = -1;
  int64_t missed_ = 0;  ///< Late or lost since the last frame that was taken.
  int64_t dropped_ = 0;
  int64_t smeared_ = 0;
  int64_t earlierDamage_ = 0;
  std::string lastDamage_;
};

}  // namespace MxBase
