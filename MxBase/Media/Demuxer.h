#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "MxBase/Media/Ffmpeg.h"

struct AVFormatContext;

namespace MxBase {

using DisplayMatrix = std::array<int32_t, 9>;

/// What a decoder needs to know of a stream. It outlives its demuxer, so packets can be decoded on another thread.
struct VideoTrack {
  AvPointer<AVCodecParameters> parameters;
  double secondsPerTick = 0;
  /// A guess, for frames that have no timestamp.
  double frameInterval = 0;
  /// The container's, which overrules the codec's. 0 if it names none.
  double pixelAspect = 0;
  std::optional<DisplayMatrix> displayMatrix;
};

/// Reads the packets of a file's main video stream.
class Demuxer {
 public:
  explicit Demuxer(const std::string& path);

  const std::shared_ptr<const VideoTrack>& Track() const { return track_; }
  /// Null at the end.
  AvPointer<AVPacket> Read();
  /// How much of the file has been read, from 0 to 1.
  double Progress() const;
  /// How many packets the container's index promises beyond those read.
  int64_t PacketsOutstanding() const;

 private:
  struct Close {
    void operator()(AVFormatContext* context) const;
  };

  void Probe();
  void ChooseStream();

  std::unique_ptr<AVFormatContext, Close> context_;
  std::shared_ptr<const VideoTrack> track_;
  int stream_ = -1;
  int64_t packetsRead_ = 0;
  int64_t fileBytes_ = 0;
};

}  // namespace MxBase
