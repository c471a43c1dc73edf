#pragma once

#include <string>
#include <vector>

#include "MxBase/Media/Read/FrameReader.h"

namespace MxBase {

/// A made-up scene with noise, a clock and drifting light, through a real encoder.
struct Film {
  static constexpr Size kSize{480, 144};
  static constexpr int kRate = 10;

  /// A dark square that goes right, on its first frame and those that follow.
  struct Passer {
    int first = 0;
    int frames = 0;
    int side = 24;
    Point start{100, 60};
    float pixelsPerFrame = 7.3F;

    bool IsIn(int64_t frame) const { return frame >= first && frame < first + frames; }
  };

  /// `options` are FFmpeg's, as in "g=20,bf=0".
  Film(const char* encoder, const std::string& options, int frames, const std::vector<Passer>& passers);

  /// New copies for each call.
  std::vector<Packet> Packets() const;

 private:
  std::shared_ptr<VideoTrack> track_ = std::make_shared<VideoTrack>();
  std::vector<AvPointer<AVPacket>> packets_;
};

}  // namespace MxBase
