#pragma once

#include <optional>

#include "MxBase/Core/Url.h"
#include "MxBase/Media/Connect/Connection.h"
#include "MxBase/Media/Connect/TlsTunnel.h"
#include "MxBase/Media/Ffmpeg.h"

struct AVFormatContext;

namespace MxBase {

/// One stay on an RTSP or RTMP server. Every call blocks, within a deadline, and throws if it fails.
class PublisherSession {
 public:
  /// Throws if FFmpeg cannot publish to `url`, or would garble its credentials.
  static void CheckUrl(const Url& url);

  PublisherSession(const Url& url, const Trust& trust, const AVCodecParameters& parameters,
                   Connection::Control& control);
  PublisherSession(const PublisherSession&) = delete;
  PublisherSession& operator=(const PublisherSession&) = delete;
  ~PublisherSession();

  /// Takes a VideoEncoder's packet. The first is at time 0 for the server.
  void Write(AVPacket& packet);

 private:
  struct Free {
    void operator()(AVFormatContext* context) const;
  };

  Connection::Control& control_;
  std::optional<TlsTunnel> tunnel_;
  std::unique_ptr<AVFormatContext, Free> context_;
  std::optional<int64_t> firstTick_;
};

}  // namespace MxBase
