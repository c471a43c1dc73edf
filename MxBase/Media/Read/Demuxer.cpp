#include "MxBase/Media/Read/Demuxer.h"

extern "C" {
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>
#include <libavutil/time.h>
}

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Media/Connect/HttpAccess.h"

namespace MxBase {
namespace {

constexpr double kArrivalTick = 1e-6;
constexpr int kRtspsPort = 322;

// libavdevice brings in desktop and sound libraries, so only those who use a V4L2 camera load it.
const AVInputFormat* V4l2Format() {
  static const std::string failure = []() -> std::string {
    void* library = dlopen("libavdevice.so." AV_STRINGIFY(LIBAVFORMAT_VERSION_MAJOR), RTLD_NOW);
    void* enable = library != nullptr ? dlsym(library, "avdevice_register_all") : nullptr;
    if (enable == nullptr) return dlerror();
    reinterpret_cast<void (*)()>(enable)();
    return "it has no V4L2 input";
  }();
  const AVInputFormat* format = av_find_input_format("v4l2");
  if (format == nullptr)
    Fail(ErrorCode::Unsupported, "V4L2 needs FFmpeg's libavdevice, which the package ffmpeg brings: {}", failure);
  return format;
}

// FFmpeg would take such a URL for a pattern of file names.
const AVInputFormat* FormatByName(const std::string& url) {
  const std::string path = Lowercase(url.substr(0, url.find('?')));
  return path.ends_with(".jpg") || path.ends_with(".jpeg") ? av_find_input_format("jpeg_pipe") : nullptr;
}

std::optional<DisplayMatrix> DisplayMatrixOf(const AVStream& stream) {
#if LIBAVFORMAT_VERSION_INT >= AV_VERSION_INT(60, 15, 100)
  const AVPacketSideData* side = av_packet_side_data_get(
      stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
  const uint8_t* data = side != nullptr ? side->data : nullptr;
#else
  const uint8_t* data = av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr);
#endif
  if (data == nullptr) return std::nullopt;
  DisplayMatrix matrix;
  std::memcpy(matrix.data(), data, sizeof matrix);
  return matrix;
}

}  // namespace

void Demuxer::Close::operator()(AVFormatContext* context) const {
  avformat_close_input(&context);
}

Demuxer::Demuxer(const Address& address, Connection::Control* control, const std::function<void()>& onConnected)
    : address_(address), kind_(address.kind), control_(control) {
  if (address.url.starts_with("rtsps:")) {
    const Url url = Url::Parse(address.url);
    tunnel_ = std::make_unique<TlsTunnel>(url, kRtspsPort, address.trust, *control);
    address_.url = tunnel_->Redirect(url).ToString();
  }
  if (kind_ == Address::Kind::OtherNetwork) http_ = std::make_unique<HttpAccess>(address, *control);
  Open();
  if (onConnected) onConnected();
  if (kind_ == Address::Kind::File) fileBytes_ = avio_size(context_->pb);
  stampsArrivals_ = kind_ == Address::Kind::OtherNetwork &&
                    av_match_name(context_->iformat->name, "mpjpeg,mjpeg,jpeg_pipe,h264,hevc") != 0;
  // RTSP and V4L2 have named the codec already, and probing would only hold back the first seconds.
  const bool named = (kind_ == Address::Kind::Rtsp || kind_ == Address::Kind::Device) && context_->nb_streams > 0 &&
                     context_->streams[0]->codecpar->codec_id != AV_CODEC_ID_NONE;
  if (!named) Probe();
  ChooseStream();
}

Demuxer::~Demuxer() {
  // A camera has few sessions to give, and frees one at once only if it is told.
  if (control_ != nullptr) control_->AllowFarewell();
}

void Demuxer::Open() {
  openedAt_ = Connection::Clock::now();
  packetsRead_ = 0;
  WatchFfmpegLog();
  AvOptions options;
  for (const auto& [key, value] : address_.options) options.Set(key.c_str(), value);
  // FFmpeg would take a jump back for a wrapped counter, and turn it into a jump forward by a day.
  options.Set("correct_ts_overflow", "0");
  const AVInputFormat* format = kind_ == Address::Kind::Device ? V4l2Format()
                                : http_                        ? FormatByName(address_.url)
                                                               : nullptr;
  AVFormatContext* context = avformat_alloc_context();
  if (context == nullptr) throw std::bad_alloc();
  if (control_ != nullptr) context->interrupt_callback = {&Connection::Control::Interrupt, control_};
  // A blocking read of a device ignores the callback.
  if (kind_ == Address::Kind::Device) context->flags |= AVFMT_FLAG_NONBLOCK;
  if (http_) http_->Guard(*context);
  const int status = avformat_open_input(&context, address_.url.c_str(), format, options.Address());
  if (status == AVERROR(EIO) && http_) http_->ExplainRefusal();
  if (status == AVERROR_HTTP_UNAUTHORIZED)
    Fail(ErrorCode::Io, "the username or password was refused (401 Unauthorized)");
  AvCheck(status, kind_ == Address::Kind::File ? "cannot open the video" : "cannot connect");
  context_.reset(context);
}

void Demuxer::Probe() {
  // Probing decodes a frame or two, so the limit on a picture's size applies here too.
  std::vector<AVDictionary*> limits(context_->nb_streams);
  for (AVDictionary*& limit : limits) av_dict_set_int(&limit, "max_pixels", Limits::kPicturePixels, 0);
  const int status = avformat_find_stream_info(context_.get(), limits.empty() ? nullptr : limits.data());
  for (AVDictionary*& limit : limits) av_dict_free(&limit);
  AvCheck(status, "cannot read the video");
}

void Demuxer::ChooseStream() {
  const auto rank = [](const AVStream* stream) {
    const AVCodecParameters& codec = *stream->codecpar;
    const bool moving =
        codec.codec_type == AVMEDIA_TYPE_VIDEO && (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) == 0;
    return moving ? int64_t{codec.width} * codec.height : -1;
  };
  const std::vector<AVStream*> streams(context_->streams, context_->streams + context_->nb_streams);
  const auto best = std::ranges::max_element(streams, {}, rank);
  if (best == streams.end() || rank(*best) < 0) Fail(ErrorCode::Io, "it holds no video");
  AVStream* stream = *best;
  stream_ = stream->index;
  for (AVStream* other : streams) other->discard = other == stream ? AVDISCARD_DEFAULT : AVDISCARD_ALL;

  auto track = std::make_shared<VideoTrack>();
  track->parameters = AvOwn(avcodec_parameters_alloc());
  AvCheck(avcodec_parameters_copy(track->parameters.get(), stream->codecpar), "cannot read the video");
  track->secondsPerTick = stampsArrivals_ ? kArrivalTick : av_q2d(stream->time_base);
  const AVRational rate = av_guess_frame_rate(context_.get(), stream, nullptr);
  if (kind_ == Address::Kind::File || HasEnd())
    track->frameInterval = rate.num > 0 && rate.den > 0 ? 1 / av_q2d(rate) : 1.0 / 25;
  if (stream->sample_aspect_ratio.num > 0) track->pixelAspect = av_q2d(stream->sample_aspect_ratio);
  if (address_.pixelAspect > 0) track->pixelAspect = address_.pixelAspect;
  if (kind_ == Address::Kind::File && address_.fps > 0) track->frameInterval = 1 / address_.fps;
  if (track->frameInterval > 0)
    repair_.emplace(track->secondsPerTick, track->frameInterval, stream->codecpar->video_delay > 0,
                    av_match_name("dhav", context_->iformat->name) != 0);
  track->displayMatrix = DisplayMatrixOf(*stream);
  track_ = std::move(track);
}

AvPointer<AVPacket> Demuxer::Read() {
  return repair_ ? repair_->Next([this] { return ReadAsSent(); }) : ReadAsSent();
}

// A URL that has given one JPEG and then ended gives another for each request.
bool Demuxer::AskForNextPicture() {
  if (!http_ || packetsRead_ != 1 || av_match_name(context_->iformat->name, "mjpeg,jpeg_pipe") == 0) return false;
  context_.reset();
  const Connection::Clock::time_point due = openedAt_ + ToDuration(1 / address_.fps);
  control_->Postpone(due);
  control_->SleepUntil(due);
  Open();
  return true;
}

AvPointer<AVPacket> Demuxer::ReadAsSent() {
  AvPointer<AVPacket> packet = AvOwn(av_packet_alloc());
  while (true) {
    const int status = av_read_frame(context_.get(), packet.get());
    if (control_ != nullptr && Connection::Control::Interrupt(control_) != 0) control_->ThrowIfInterrupted();
    if (status == AVERROR_EOF && AskForNextPicture()) continue;
    if (status == AVERROR_EOF) return nullptr;
    if (status == AVERROR(EAGAIN)) {
      if (kind_ == Address::Kind::Device) std::this_thread::sleep_for(std::chrono::milliseconds(2));
      continue;
    }
    AvCheck(status, "cannot read on");
    // An empty packet would tell the decoder that the stream has ended.
    if (packet->stream_index == stream_ && packet->size > 0) break;
    av_packet_unref(packet.get());
  }
  ++packetsRead_;
  if (stampsArrivals_) packet->pts = packet->dts = av_gettime_relative();
  if (kind_ == Address::Kind::File && address_.fps > 0) packet->pts = packet->dts = AV_NOPTS_VALUE;
  return packet;
}

double Demuxer::Progress() const {
  if (fileBytes_ <= 0) return 0;
  return std::min(1.0, static_cast<double>(avio_tell(context_->pb)) / static_cast<double>(fileBytes_));
}

void Demuxer::CheckComplete() const {
  // Only MP4's index lists every packet and nothing else.
  if (av_match_name("mp4", context_->iformat->name) == 0) return;
  const int64_t missing = avformat_index_get_entries_count(context_->streams[stream_]) - packetsRead_;
  if (missing > 0)
    Fail(ErrorCode::Io, "the file is cut short: {} frames were read, and {} more are missing", packetsRead_, missing);
}

bool Demuxer::HasEnd() const {
  // An endless MP4 has a duration too: that of the fragments so far.
  return kind_ == Address::Kind::OtherNetwork && av_match_name(context_->iformat->name, "jpeg_pipe") == 0 &&
         context_->duration > 0 && (ComesInPieces() || avio_size(context_->pb) > 0);
}

bool Demuxer::ComesInPieces() const {
  return av_match_name("hls", context_->iformat->name) != 0;
}

}  // namespace MxBase
