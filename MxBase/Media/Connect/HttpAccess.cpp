#include "MxBase/Media/Connect/HttpAccess.h"

extern "C" {
#include <libavformat/avformat.h>
}

#include "MxBase/Media/Ffmpeg.h"

namespace MxBase {
namespace {

constexpr int kHttpsPort = 443;

}  // namespace

HttpAccess::HttpAccess(const Address& address, Connection::Control& control)
    : camera_(Url::Parse(address.url)), trust_(address.trust), control_(control) {
  if (camera_.scheme == "https" && !trust_.fingerprint.empty()) tunnel_.emplace(camera_, kHttpsPort, trust_, control);
}

void HttpAccess::Guard(AVFormatContext& context) {
  context.opaque = this;
  open_ = std::exchange(context.io_open, &Open);
}

void HttpAccess::ExplainRefusal() const {
  if (camera_.scheme == "https" && !tunnel_) const TlsTunnel trial(camera_, kHttpsPort, trust_, control_);
}

int HttpAccess::Open(AVFormatContext* context, AVIOContext** file, const char* url, int flags, AVDictionary** options) {
  const HttpAccess& self = *static_cast<HttpAccess*>(context->opaque);
  AvOptions own;
  if (options == nullptr) options = own.Address();
  av_dict_set(options, "tls_verify", "1", 0);
  if (!self.trust_.caFile.empty()) av_dict_set(options, "ca_file", self.trust_.caFile.c_str(), 0);
  // Any value that is no http URL stands for no proxy, and keeps FFmpeg from reading the environment.
  av_dict_set(options, "http_proxy", "none", 0);
  if (!self.tunnel_) return self.open_(context, file, url, flags, options);

  // An encrypted segment is named as in crypto+https://...
  std::string target = url;
  const size_t start = target.starts_with("crypto") ? std::string_view("crypto+").size() : 0;
  Url parsed = Url::Parse(std::string_view(target).substr(std::min(start, target.size())));
  if (parsed.scheme == "https" && parsed.host == self.camera_.host) {
    parsed = self.tunnel_->Redirect(parsed);
    target.replace(start, std::string::npos, parsed.ToString());
  }
  const bool tunneled = parsed.host == self.tunnel_->Redirect(self.camera_).host;
  av_dict_set(options, "headers", tunneled ? ("Host: " + self.camera_.host + "\r\n").c_str() : nullptr, 0);
  return self.open_(context, file, target.c_str(), flags, options);
}

}  // namespace MxBase
