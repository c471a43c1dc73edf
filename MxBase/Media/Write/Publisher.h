#pragma once

#include "MxBase/Core/Url.h"
#include "MxBase/Media/Connect/Connection.h"
#include "MxBase/Media/Connect/Trust.h"
#include "MxBase/Media/Ffmpeg.h"

namespace MxBase {

/// Sends a VideoEncoder's packets to an RTSP or RTMP server, from a thread of its own that reconnects for ever.
class Publisher {
 public:
  /// `url` without its secrets.
  static std::string Shown(const Url& url);

  /// `name` opens its log lines.
  Publisher(const std::string& name, const Url& url, const Trust& trust, const AVCodecParameters& parameters);
  Publisher(const Publisher&) = delete;
  Publisher& operator=(const Publisher&) = delete;
  /// Does not block if IsClosed.
  ~Publisher();

  /// Never blocks. When the server falls behind by a keyframe, what is waiting is dropped.
  void Send(AvPointer<AVPacket> packet);

  /// Lets what is waiting go out, and then disconnects. Does not block.
  void Close();
  bool IsClosed() const;
  /// Gives up half a second after Close.
  void WaitUntilClosed();

  /// Why nothing has ever reached the server. Empty if something has.
  std::string Failure() const;

 private:
  class Outbox;

  std::shared_ptr<Outbox> outbox_;
  Connection connection_;
};

}  // namespace MxBase
