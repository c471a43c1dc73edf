#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "MxBase/Media/Connect/Address.h"
#include "MxBase/Media/Connect/Connection.h"
#include "MxBase/Media/Ffmpeg.h"
#include "MxBase/Media/Read/StampRepair.h"

struct AVFormatContext;

namespace MxBase {

class HttpAccess;
class TlsTunnel;

using DisplayMatrix = std::array<int32_t, 9>;

/// What a decoder needs to know of a stream. It outlives its demuxer, so packets can be decoded on another thread.
struct VideoTrack {
  AvPointer<AVCodecParameters> parameters;
  double secondsPerTick = 0;
  /// A guess, for frames that have no timestamp. 0 if a camera does not tell.
  double frameInterval = 0;
  /// The container's, which overrules the codec's. 0 if it names none.
  double pixelAspect = 0;
  std::optional<DisplayMatrix> displayMatrix;
};

/// Reads the packets of the main video stream of a file or a camera.
class Demuxer {
 public:
  /// `control` interrupts its blocking calls. `onConnected` is called before it waits for the first packet.
  explicit Demuxer(const Address& address, Connection::Control* control = nullptr,
                   const std::function<void()>& onConnected = {});
  Demuxer(const Demuxer&) = delete;
  Demuxer& operator=(const Demuxer&) = delete;
  ~Demuxer();

  const std::shared_ptr<const VideoTrack>& Track() const { return track_; }
  /// Null at the end.
  AvPointer<AVPacket> Read();
  /// How much of the file has been read, from 0 to 1.
  double Progress() const;
  /// At the end of a file: throws if its index promised more packets.
  void CheckComplete() const;

  /// How many packets had a timestamp far from those around them.
  int64_t StrayStamps() const { return repair_ ? repair_->Strays() : 0; }

  /// Whether a URL leads to a recording.
  bool HasEnd() const;
  /// Whether seconds of video arrive at once, as in HLS.
  bool ComesInPieces() const;

 private:
  struct Close {
    void operator()(AVFormatContext* context) const;
  };

  void Open();
  void Probe();
  void ChooseStream();
  AvPointer<AVPacket> ReadAsSent();
  bool AskForNextPicture();

  Address address_;
  Address::Kind kind_;
  Connection::Control* control_;
  std::unique_ptr<TlsTunnel> tunnel_;
  std::unique_ptr<HttpAccess> http_;
  std::unique_ptr<AVFormatContext, Close> context_;
  /// For streams with no timestamps of their own, where FFmpeg would assume 25 frames a second.
  bool stampsArrivals_ = false;
  std::shared_ptr<const VideoTrack> track_;
  std::optional<StampRepair> repair_;
  Connection::Clock::time_point openedAt_;
  int stream_ = -1;
  int64_t packetsRead_ = 0;
  int64_t fileBytes_ = 0;
};

}  // namespace MxBase
