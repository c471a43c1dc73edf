#include "MxBase/Media/Write/PublisherSession.h"

extern "C" {
#include <libavformat/avformat.h>
}

#include "MxBase/Core/Fail.h"
#include "MxBase/Media/Connect/Address.h"
#include "MxBase/Media/Write/VideoEncoder.h"

namespace MxBase {
namespace {

constexpr double kConnectSeconds = 10;
constexpr double kWriteSeconds = 5;
constexpr int kRtmpsPort = 443;
constexpr AVRational kEncoderTick{1, VideoEncoder::kTicksPerSecond};

bool IsRtsp(const Url& url) {
  return url.scheme == "rtsp";
}

// FFmpeg answers an RTMP server's challenge with credentials as they stand in the URL: it undoes no escapes.
bool FitsRtmpChallenge(const std::string& credential) {
  return credential.size() < 50 && credential.find_first_of("/?#\r\n") == std::string::npos;
}

// RTMP has no standard way to log in. Some servers challenge the client, and the others read the query.
std::string ForFfmpeg(const Url& url) {
  if (IsRtsp(url) || (url.username + url.password).empty()) return url.ToString();
  const bool fits = FitsRtmpChallenge(url.username) && FitsRtmpChallenge(url.password);
  return fmt::format("{}://{}{}{}{}pass={}&user={}", url.scheme, fits ? url.username + ":" + url.password + "@" : "",
                     url.host, url.path, url.path.find('?') == std::string::npos ? '?' : '&',
                     PercentEncoded(url.password), PercentEncoded(url.username));
}

}  // namespace

// No message shows the URL: one that is wrong may hold its password anywhere.
void PublisherSession::CheckUrl(const Url& url) {
  const auto require = [](bool condition, const char* complaint) {
    if (!condition) throw Error(ErrorCode::InvalidArgument, complaint);
  };
  require(IsRtsp(url) || url.scheme == "rtmp" || url.scheme == "rtmps",
          "the URL must begin with rtsp://, rtmp:// or rtmps://");
  require(!url.host.empty() && url.path.size() > 1,
          "the URL must name a host and a path, as in rtsp://server:8554/door");
  require((url.host + url.path).find_first_of(" \r\n") == std::string::npos, "the URL holds a space or a line break");
  CheckCredentials(url);
}

void PublisherSession::Free::operator()(AVFormatContext* context) const {
  avio_closep(&context->pb);
  avformat_free_context(context);
}

PublisherSession::PublisherSession(const Url& url, const Trust& trust, const AVCodecParameters& parameters,
                                   Connection::Control& control)
    : control_(control) {
  constexpr const char* kWhat = "cannot connect";
  WatchFfmpegLog();
  control.Allow(kConnectSeconds, "no answer within");
  const Url target = url.scheme == "rtmps" ? tunnel_.emplace(url, kRtmpsPort, trust, control).Redirect(url) : url;
  AVFormatContext* context = nullptr;
  AvCheck(avformat_alloc_output_context2(&context, nullptr, IsRtsp(url) ? "rtsp" : "flv", ForFfmpeg(target).c_str()),
          kWhat);
  context_.reset(context);
  context->interrupt_callback = {&Connection::Control::Interrupt, &control};
  context->flags |= AVFMT_FLAG_FLUSH_PACKETS;
  AVStream* stream = avformat_new_stream(context, nullptr);
  if (stream == nullptr) throw std::bad_alloc();
  AvCheck(avcodec_parameters_copy(stream->codecpar, &parameters), kWhat);
  stream->time_base = kEncoderTick;
  stream->sample_aspect_ratio = parameters.sample_aspect_ratio;

  AvOptions options;
  if (IsRtsp(url)) {
    options.Set("rtsp_transport", "tcp");
  } else {
    options.Set("flvflags", "no_duration_filesize");
    AvOptions protocol;
    // A server picks its application by the address that the client says it called.
    if (tunnel_)
      protocol.Set("rtmp_tcurl", "rtmps://" + url.host + url.path.substr(0, url.path.rfind('/', url.path.find('?'))));
    AvCheck(avio_open2(&context->pb, context->url, AVIO_FLAG_WRITE, &context->interrupt_callback, protocol.Address()),
            kWhat);
  }
  AvCheck(avformat_write_header(context, options.Address()), kWhat);
}

PublisherSession::~PublisherSession() {
  control_.AllowFarewell();
  av_write_trailer(context_.get());  // Even after a failure: nothing else closes RTSP's socket.
}

void PublisherSession::Write(AVPacket& packet) {
  if (!firstTick_) firstTick_ = packet.dts;
  packet.pts -= *firstTick_;
  packet.dts -= *firstTick_;
  av_packet_rescale_ts(&packet, kEncoderTick, context_->streams[0]->time_base);
  control_.Allow(kWriteSeconds, "the server took nothing for");
  AvCheck(av_write_frame(context_.get(), &packet), "the connection broke");
  control_.ThrowIfInterrupted();  // RTSP over TCP ignores a write that failed.
}

}  // namespace MxBase
