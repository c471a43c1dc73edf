#include "MxBase/Media/Demuxer.h"

extern "C" {
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>
}

#include <algorithm>
#include <cstring>
#include <vector>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Limits.h"

namespace MxBase {
namespace {

// Formats that hold their own video. Playlists are left out: one saved as x.mp4 would read other local files.
constexpr const char* kFileFormats =
    "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,nut,dv,dhav,rm,wtv,gif,apng,ivf,yuv4mpegpipe,"
    "h264,hevc,av1,obu,m4v,mpegvideo,mjpeg,mpjpeg,jpeg_pipe";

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

Demuxer::Demuxer(const std::string& path) {
  WatchFfmpegLog();
  AvOptions options;
  options.Set("protocol_whitelist", "file");
  options.Set("format_whitelist", kFileFormats);
  // FFmpeg would take a jump back for a wrapped counter, and turn it into a jump forward by a day.
  options.Set("correct_ts_overflow", "0");
  AVFormatContext* context = nullptr;
  AvCheck(avformat_open_input(&context, ("file:" + path).c_str(), nullptr, options.Address()), "cannot open the video");
  context_.reset(context);
  fileBytes_ = avio_size(context->pb);
  Probe();
  ChooseStream();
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
  track->secondsPerTick = av_q2d(stream->time_base);
  const AVRational rate = av_guess_frame_rate(context_.get(), stream, nullptr);
  track->frameInterval = rate.num > 0 && rate.den > 0 ? 1 / av_q2d(rate) : 1.0 / 25;
  if (stream->sample_aspect_ratio.num > 0) track->pixelAspect = av_q2d(stream->sample_aspect_ratio);
  track->displayMatrix = DisplayMatrixOf(*stream);
  track_ = std::move(track);
}

AvPointer<AVPacket> Demuxer::Read() {
  AvPointer<AVPacket> packet = AvOwn(av_packet_alloc());
  while (true) {
    const int status = av_read_frame(context_.get(), packet.get());
    if (status == AVERROR_EOF) return nullptr;
    if (status == AVERROR(EAGAIN)) continue;
    AvCheck(status, "cannot read on");
    // An empty packet would tell the decoder that the stream has ended.
    if (packet->stream_index == stream_ && packet->size > 0) break;
    av_packet_unref(packet.get());
  }
  ++packetsRead_;
  return packet;
}

double Demuxer::Progress() const {
  if (fileBytes_ <= 0) return 0;
  return std::min(1.0, static_cast<double>(avio_tell(context_->pb)) / static_cast<double>(fileBytes_));
}

int64_t Demuxer::PacketsOutstanding() const {
  // Only MP4's index lists every packet and nothing else.
  if (av_match_name("mp4", context_->iformat->name) == 0) return 0;
  return avformat_index_get_entries_count(context_->streams[stream_]) - packetsRead_;
}

}  // namespace MxBase
