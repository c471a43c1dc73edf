#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <optional>

#include "MxBase/Media/Read/FrameClock.h"
#include "MxBase/Media/Read/KeyframeWatch.h"
#include "MxBase/Media/Read/PacketTape.h"
#include "MxBase/Media/Read/VideoDecoder.h"

namespace MxBase {

/// What was noted of a packet when it was read.
struct Receipt {
  TapeMark mark;
  /// Only for a live source.
  std::chrono::steady_clock::time_point arrival;
  std::chrono::system_clock::time_point timestamp;
};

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
  Receipt receipt;
  /// Set by a Sleeper, if its keyframe is lost or it changes how later packets are decoded.
  bool upsets = false;

  bool IsKeyframe() const;
};

struct NumberedFrame {
  DecodedFrame decoded;
  int64_t number = 0;
  FrameClock::Tick tick;
  double interval = 0;
  /// Of the last packet that the decoder got.
  Receipt receipt;
  /// False for one that is late or past the limit on the rate.
  bool wanted = true;
  /// Whether its picture is that of an earlier frame.
  bool asleep = false;
  /// Whether it is only a picture from further on, with no number and no time.
  bool preview = false;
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
  std::optional<NumberedFrame> Receive(bool unwantedKeyframesToo = false);

  /// For sleep. Suspend forgets the packets whose frames have not come out, and the next to be sent must be a keyframe.
  /// Until then, packets can be decoded alone, and frames can pass with a picture from elsewhere.
  void Suspend();
  bool CanDecodeAlone() const { return decoder_ && decoder_->CanDecodeAlone(); }
  std::optional<DecodedFrame> DecodeAlone(const Packet& packet);
  NumberedFrame Pass(DecodedFrame picture, double stamp, const Packet& latest);

  bool MayDelay() const { return decoding_.mayDelay; }
  bool Reorders() const { return decoder_ && decoder_->Reorders(); }
  std::optional<double> StampOf(const Packet& packet) const;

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

  void MeasureInterval(std::optional<double> stamp, const Packet& packet);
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
  Receipt receipt_;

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
