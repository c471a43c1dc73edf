#pragma once

#include "MxBase/Media/Connect/Address.h"
#include "MxBase/Media/Connect/TlsTunnel.h"

struct AVDictionary;
struct AVFormatContext;
struct AVIOContext;

namespace MxBase {

/// Sees to it that each URL which a demuxer opens, such as an HLS segment, is opened with no proxy and proves who
/// answers. It must outlive the demuxer.
class HttpAccess {
 public:
  HttpAccess(const Address& address, Connection::Control& control);

  /// Before the context is opened.
  void Guard(AVFormatContext& context);
  /// After a failure to open: throws a better reason, if the certificate was the cause.
  void ExplainRefusal() const;

 private:
  using Opener = int (*)(AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**);

  static int Open(AVFormatContext* context, AVIOContext** file, const char* url, int flags, AVDictionary** options);

  Url camera_;
  Trust trust_;
  Connection::Control& control_;
  /// FFmpeg can check authorities and names, but not a fingerprint.
  std::optional<TlsTunnel> tunnel_;
  Opener open_ = nullptr;
};

}  // namespace MxBase
