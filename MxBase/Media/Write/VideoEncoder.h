#pragma once

#include <string>
#include <vector>

#include "MxBase/Core/Schema.h"
#include "MxBase/Media/AvImage.h"

namespace MxBase {

struct EncoderOptions {
  /// The keys `crf` and `preset`.
  static Param CrfParam();
  static Param PresetParam();

  int crf = 23;
  std::string preset = "veryfast";
  /// The usual time between frames, and so the length of the last.
  double frameInterval = 0.04;
  /// Takes the place of `crf` unless it is 0. The encoder then holds one frame back, to learn how long it lasts.
  int kilobitsPerSecond = 0;
  /// Whether each keyframe repeats the stream's parameters, for viewers who join late.
  bool repeatHeaders = false;
};

/// H.264 in the form that browsers play: 4:2:0, limited range, even sides. It encodes on the calling thread and holds
/// no frame back. The first picture sets the size, and later ones are scaled to it. Keyframes come every 2 s or sooner.
class VideoEncoder {
 public:
  static constexpr int kTicksPerSecond = 90000;

  VideoEncoder(const ImageDesc& first, const EncoderOptions& options);

  const AVCodecParameters& Parameters() const { return *parameters_; }
  std::vector<AvPointer<AVPacket>> Encode(const Image& picture, double seconds);

 private:
  ImageDesc desc_;
  int64_t frameTicks_;
  AvPointer<AVCodecContext> codec_;
  AvPointer<AVCodecParameters> parameters_;
  Rescaler rescaler_;
  int64_t lastTick_ = -1;
  int64_t lastKeyTick_ = 0;
};

}  // namespace MxBase
