#pragma once

#include <memory>
#include <optional>

#include "MxBase/Media/AvImage.h"
#include "MxBase/Media/Read/Demuxer.h"
#include "MxBase/Media/Read/HardwareDecoding.h"

namespace MxBase {

struct DecodedFrame {
  Image picture;
  Orientation orientation;
  /// On the stream's own clock, which may start anywhere and may jump.
  std::optional<double> seconds;
  /// Whether it is predicted from no other frame.
  bool intra = false;
};

struct DecoderOptions {
  bool skipLoopFilter = false;
  /// With 1, all work is done on the calling thread.
  int threads = 1;
  /// Whether the threads may work on several frames at once, which holds back one frame for each further thread.
  /// Otherwise they share the slices or tiles of one frame, if it has several.
  bool mayDelay = false;
  /// A source's key `device`. If it is empty, a device that is a GPU decodes the streams that it can.
  std::string hardware;
};

/// Gives frames in display order. Damaged packets are counted, not thrown; a picture past the limits is thrown.
class VideoDecoder {
 public:
  VideoDecoder(std::shared_ptr<const VideoTrack> track, Device device, const DecoderOptions& options = {});

  /// Call it when Receive has nothing more. Null ends the stream, which brings out the frames held back.
  /// With `expendable`, a frame that no other is predicted from may be left out.
  void Send(const AVPacket* packet, bool expendable = false);
  /// Forgets the frames so far. Call it when packets were left out before a keyframe.
  void Restart();
  /// Whether frames are stored in another order than they are shown.
  bool Reorders() const;
  /// The frame has no picture yet, since some formats must be converted, and the caller may not want it.
  std::optional<DecodedFrame> Receive();
  /// The picture of the frame that Receive has just given.
  Image TakePicture();

  /// Whether DecodeAlone knows this stream's codec.
  bool CanDecodeAlone() const;
  /// For a decoder that holds no frame. Decodes a packet as if all the frames that it is predicted from were gray. Null
  /// if that fails.
  std::optional<DecodedFrame> DecodeAlone(const AVPacket& packet);

  int64_t DamageCount() const { return damageCount_; }
  /// FFmpeg's words for the latest damage.
  const std::string& LastDamage() const { return lastDamage_; }

 private:
  void CheckSize(int status);
  void NoteDamage(int code);

  std::shared_ptr<const VideoTrack> track_;
  Device device_;
  std::unique_ptr<SizeGuard> sizeGuard_ = std::make_unique<SizeGuard>();
  std::unique_ptr<HardwareDecoding> hardware_;
  AvPointer<AVCodecContext> codec_;
  AvPointer<AVFrame> received_;
  Rescaler rescaler_;
  Orientation orientation_;
  bool restarted_ = false;
  int64_t damageCount_ = 0;
  std::string lastDamage_;
};

}  // namespace MxBase
