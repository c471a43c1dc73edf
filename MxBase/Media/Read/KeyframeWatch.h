#pragma once

#include <bitset>
#include <optional>
#include <span>

#include "MxBase/Media/Read/Demuxer.h"

struct AVCodecParserContext;

namespace MxBase {

/// Notices that a keyframe of H.264 or H.265 is missing, which decoders pass over in silence, smearing what follows.
class KeyframeWatch {
 public:
  explicit KeyframeWatch(const VideoTrack& track);

  /// Whether this packet, the stream's next, is predicted from a keyframe that never came.
  bool IsSmeared(const AVPacket& packet);

  /// Whether a keyframe brings other parameter sets than the last one that it was asked about.
  bool ChangesParameters(const AVPacket& keyframe);

 private:
  void ReadSequenceParameters(std::span<const uint8_t> unit);
  bool FrameNumberStartsOver(const AVPacket& packet);
  bool OrderRepeats(const AVPacket& packet);

  /// How many more packets are smeared unless a keyframe comes.
  int smeared_ = 0;

  /// Of the length before each unit, or 0 for start codes.
  size_t lengthBytes_ = 0;
  std::vector<uint8_t> parameterSets_;

  // For H.264.
  bool h264_ = false;
  /// 0 while it is unknown, or where numbers may be left out.
  int frameNumberBits_ = 0;
  std::optional<uint32_t> lastReference_;

  // For H.265.
  std::unique_ptr<AVCodecParserContext, void (*)(AVCodecParserContext*)> parser_;
  AvPointer<AVCodecContext> codec_;
  /// The first places in the order of display since the last keyframe that have had their picture.
  std::bitset<8> shown_;
  bool startedAtZero_ = false;
};

}  // namespace MxBase
