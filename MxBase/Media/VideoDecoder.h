#pragma once

#include <memory>
#include <optional>

#include "MxBase/Media/AvImage.h"
#include "MxBase/Media/Demuxer.h"

namespace MxBase {

struct DecodedFrame {
  Image picture;
  Orientation orientation;
  /// On the stream's own clock, which may start anywhere and may jump.
  std::optional<double> seconds;
};

/// Decodes on the calling thread, and gives frames in display order. Damaged packets are counted, not thrown;
/// a picture past the limits is thrown.
class VideoDecoder {
 public:
  VideoDecoder(std::shared_ptr<const VideoTrack> track, Device device);

  /// Call it when Receive has nothing more. Null ends the stream, which brings out the frames held back.
  /// With `expendable`, a frame that no other is predicted from may be left out.
  void Send(const AVPacket* packet, bool expendable = false);
  /// Forgets the frames so far. Call it when packets were left out before a keyframe.
  void Restart();
  /// Whether frames are stored in another order than they are shown.
  bool Reorders() const;
  std::optional<DecodedFrame> Receive();

  int64_t DamageCount() const { return damageCount_; }
  /// FFmpeg's words for the latest damage.
  const std::string& LastDamage() const { return lastDamage_; }

 private:
  void NoteDamage(int code);

  std::shared_ptr<const VideoTrack> track_;
  Device device_;
  std::unique_ptr<SizeGuard> sizeGuard_ = std::make_unique<SizeGuard>();
  AvPointer<AVCodecContext> codec_;
  Rescaler rescaler_;
  Orientation orientation_;
  int64_t damageCount_ = 0;
  std::string lastDamage_;
};

}  // namespace MxBase
