#pragma once

#include <set>

#include "MxBase/Core/Files.h"
#include "MxBase/Core/Geometry.h"
#include "MxBase/Media/Read/PacketTape.h"

namespace MxBase {

/// Copies packets into a file that plays wherever it is cut off. Its calls block.
class ClipFile {
 public:
  /// ".mp4", or ".mkv" for a codec that MP4 cannot hold.
  static const char* EndingFor(const VideoTrack& track);

  /// `first` is the keyframe that will be added first. `size` stands in if the track does not tell its own.
  ClipFile(const std::string& path, const TapedPacket& first, Size size);

  void Add(const TapedPacket& packet);
  void Finish();

 private:
  struct Close {
    void operator()(AVFormatContext* context) const;
  };

  std::string what_;
  /// It makes the folders, and marks the file as being written.
  OutputFile held_;
  std::unique_ptr<AVFormatContext, Close> context_;
  double start_;
  /// The earliest of these times is the next decoding time.
  std::multiset<double> coming_;
  std::optional<int64_t> lastDts_;
};

}  // namespace MxBase
