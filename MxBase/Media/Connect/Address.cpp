#include "MxBase/Media/Connect/Address.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Core/Url.h"

namespace MxBase {
namespace {

// Formats that hold their own video. Playlists are left out: one saved as x.mp4 would read other local files.
constexpr std::string_view kFileFormats =
    "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,nut,dv,dhav,rm,wtv,gif,apng,ivf,yuv4mpegpipe,"
    "h264,hevc,av1,obu,m4v,mpegvideo,mjpeg,mpjpeg,jpeg_pipe";

constexpr double kUsualPollingRate = 5;

Address OfDevice(const std::string& path, const Params& keys) {
  Address address{Address::Kind::Device, path};
  if (keys.Has("size"))
    address.options["video_size"] = fmt::format("{}x{}", keys.Numbers("size")[0], keys.Numbers("size")[1]);
  if (keys.Has("fps")) address.options["framerate"] = fmt::format("{}", keys.Number("fps"));
  if (keys.Has("format")) address.options["input_format"] = Lowercase(Trim(keys.Text("format")));
  return address;
}

Address OfRtsp(const Url& url, const Params& keys) {
  return {Address::Kind::Rtsp,
          url.ToString(),
          {{"protocol_whitelist", "rtp,srtp,udp,tcp"},
           {"format_whitelist", "rtsp,mpegts"},
           {"allowed_media_types", "video"},
           {"rtsp_transport", url.scheme == "rtsps" ? "tcp" : keys.Text("transport")},
           // A keyframe comes as one burst, which overflows the usual UDP buffer.
           {"buffer_size", "4194304"}}};
}

Address OfHttp(const Url& url) {
  return {Address::Kind::OtherNetwork,
          url.ToString(),
          {{"protocol_whitelist", "http,https,tcp,tls,crypto"},
           {"format_whitelist", fmt::format("{},hls,aac,ac3,eac3,mp3,webvtt", kFileFormats)},
           {"analyzeduration", "500000"},
           {"fpsprobesize", "0"},
           {"live_start_index", "-1"}}};
}

Address WithPlayback(Address address, const Params& keys) {
  if (keys.Has("fps")) address.fps = keys.Number("fps");
  if (keys.Has("pixel_aspect")) address.pixelAspect = keys.Number("pixel_aspect");
  return address;
}

}  // namespace

void CheckCredentials(const Url& url) {
  constexpr size_t kLongestForRtsp = 127;  // With the colon.
  if (url.username.find(':') != std::string::npos) {
    Fail(ErrorCode::InvalidArgument, "a username cannot hold ':', which the protocol puts between it and the password");
  }
  if (url.scheme.starts_with("rtsp") && url.EscapedCredentials().size() > kLongestForRtsp) {
    Fail(ErrorCode::InvalidArgument,
         "the username and password are too long for RTSP: FFmpeg takes {} bytes, and most punctuation counts as three",
         kLongestForRtsp - 1);
  }
}

Address Address::OfFile(const std::string& path, const Params& keys) {
  return WithPlayback(
      {Kind::File, "file:" + path, {{"protocol_whitelist", "file"}, {"format_whitelist", std::string(kFileFormats)}}},
      keys);
}

bool Address::IsCamera(const std::string& uri) {
  return Url::Is(uri) || uri.starts_with("/dev/video") || uri.starts_with("/dev/v4l/");
}

Address Address::OfCamera(const std::string& uri, const Params& keys) {
  if (!Url::Is(uri)) return WithPlayback(OfDevice(uri, keys), keys);
  Url url = Url::Parse(uri);
  if (keys.Has("username")) url.username = keys.Text("username");
  if (keys.Has("password")) url.password = keys.Text("password");
  const bool rtsp = url.scheme == "rtsp" || url.scheme == "rtsps";

  if (!rtsp && url.scheme != "http" && url.scheme != "https") {
    throw Error(ErrorCode::Unsupported, UnknownName("URL scheme", url.scheme, {"rtsp", "rtsps", "http", "https"}));
  }
  if (url.host.empty() && uri.find_first_of("\r\n") != std::string::npos)
    Fail(ErrorCode::InvalidArgument, "the URL holds a line break");
  if (url.host.empty()) Fail(ErrorCode::InvalidArgument, "the URL names no host, or no valid host and port");
  CheckCredentials(url);
  Address address = WithPlayback(rtsp ? OfRtsp(url, keys) : OfHttp(url), keys);
  address.trust = Trust::Read(keys, {});
  if (address.fps == 0 && keys.Has("max_fps")) address.fps = std::min(keys.Number("max_fps"), kUsualPollingRate);
  if (address.fps == 0) address.fps = kUsualPollingRate;
  return address;
}

}  // namespace MxBase
