#pragma once

#include <atomic>
#include <thread>

#include "MxBase/Core/Url.h"
#include "MxBase/Media/Connect/Connection.h"
#include "MxBase/Media/Connect/TlsSession.h"

namespace MxBase {

/// Encrypts for a library that cannot check who answers. The library connects in plain to a port on loopback, and each
/// such connection is carried on by a TlsSession. The tunnel knows no password, so it gives other programs nothing.
class TlsTunnel {
 public:
  /// Makes the first session, within `control`'s deadline, and throws if that fails.
  TlsTunnel(const Url& server, int usualPort, Trust trust, Connection::Control& control);
  TlsTunnel(const TlsTunnel&) = delete;
  TlsTunnel& operator=(const TlsTunnel&) = delete;
  /// Gives the last bytes a moment to go out.
  ~TlsTunnel();

  /// `url` with the tunnel as its host, and without the closing 's' of its scheme.
  Url Redirect(Url url) const;

 private:
  class Link;

  void Run(TlsSession first);

  std::string address_;
  Trust trust_;
  int listener_ = -1;
  int port_ = 0;
  std::atomic<bool> closing_ = false;
  std::thread thread_;
};

}  // namespace MxBase
