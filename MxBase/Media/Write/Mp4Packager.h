#pragma once

#include <memory>
#include <string>

#include "MxBase/Media/Ffmpeg.h"

struct AVFormatContext;

namespace MxBase {

/// Wraps a VideoEncoder's packets as fragmented MP4, in memory. The file is the results of its calls, joined.
/// It plays if it is cut off after any of them, and lacks at most its last second then.
class Mp4Packager {
 public:
  /// MP4 counts the time from one frame to the next in 31 bits, which our ticks fill in 6.6 hours.
  static constexpr double kLongestPauseSeconds = 6 * 3600;

  explicit Mp4Packager(const AVCodecParameters& parameters);
  Mp4Packager(const Mp4Packager&) = delete;
  Mp4Packager& operator=(const Mp4Packager&) = delete;
  ~Mp4Packager() = default;

  std::string Add(AVPacket& packet);
  /// Gives what it holds back, before a pause in the video.
  std::string Flush();
  std::string Finish();

 private:
  struct Free {
    void operator()(AVFormatContext* context) const;
  };

  std::string TakeBytes();

  std::string bytes_;
  std::unique_ptr<AVFormatContext, Free> context_;
};

}  // namespace MxBase
