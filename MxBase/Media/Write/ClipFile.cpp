#include "MxBase/Media/Write/ClipFile.h"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

#include <algorithm>
#include <cmath>
#include <cstring>

namespace MxBase {
namespace {

bool FitsMp4(const VideoTrack& track) {
  return avformat_query_codec(av_guess_format("mp4", nullptr, nullptr), track.parameters->codec_id,
                              FF_COMPLIANCE_NORMAL) == 1;
}

void SetDisplayMatrix(const DisplayMatrix& matrix, AVStream& stream) {
#if LIBAVFORMAT_VERSION_INT >= AV_VERSION_INT(60, 15, 100)
  const AVPacketSideData* side =
      av_packet_side_data_new(&stream.codecpar->coded_side_data, &stream.codecpar->nb_coded_side_data,
                              AV_PKT_DATA_DISPLAYMATRIX, sizeof matrix, 0);
  uint8_t* data = side != nullptr ? side->data : nullptr;
#else
  uint8_t* data = av_stream_new_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, sizeof matrix);
#endif
  if (data == nullptr) throw std::bad_alloc();
  std::memcpy(data, matrix.data(), sizeof matrix);
}

// RTSP does not tell the size, and the frames that were decoded may be those of a smaller stream.
std::optional<Size> SizeInHeaders(const AVCodecParameters& parameters, const AVPacket& keyframe) {
  const std::unique_ptr<AVCodecParserContext, void (*)(AVCodecParserContext*)> parser(
      av_parser_init(parameters.codec_id), &av_parser_close);
  const AvPointer<AVCodecContext> codec = AvOwn(avcodec_alloc_context3(nullptr));
  if (!parser || avcodec_parameters_to_context(codec.get(), &parameters) < 0) return std::nullopt;
  parser->flags |= PARSER_FLAG_COMPLETE_FRAMES;
  uint8_t* frame = nullptr;
  int bytes = 0;
  av_parser_parse2(parser.get(), codec.get(), &frame, &bytes, keyframe.data, keyframe.size, 0, 0, 0);
  const Size size = parser->width > 0 ? Size{parser->width, parser->height} : Size{codec->width, codec->height};
  return size.width > 0 && size.height > 0 ? std::optional(size) : std::nullopt;
}

void DescribeStream(const TapedPacket& first, Size size, AVStream& stream) {
  AVCodecParameters& codec = *stream.codecpar;
  if (avcodec_parameters_copy(&codec, first.track->parameters.get()) < 0) throw std::bad_alloc();
  // Apple's players take H.265 only under this tag. Other tags belong to the source's container.
  if (FitsMp4(*first.track)) codec.codec_tag = codec.codec_id == AV_CODEC_ID_HEVC ? MKTAG('h', 'v', 'c', '1') : 0;
  if (const auto& sets = first.parameterSets) {
    av_freep(static_cast<void*>(&codec.extradata));
    codec.extradata = static_cast<uint8_t*>(av_mallocz(sets->size() + AV_INPUT_BUFFER_PADDING_SIZE));
    if (codec.extradata == nullptr) throw std::bad_alloc();
    codec.extradata_size = static_cast<int>(std::ranges::copy(*sets, codec.extradata).out - codec.extradata);
  }
  if (codec.width <= 0 || codec.height <= 0) {
    size = SizeInHeaders(codec, *first.data).value_or(size);
    codec.width = size.width;
    codec.height = size.height;
  }
  if (first.track->pixelAspect > 0) codec.sample_aspect_ratio = av_d2q(first.track->pixelAspect, 1000);
  stream.sample_aspect_ratio = codec.sample_aspect_ratio;
  stream.time_base = {1, 90000};
  if (first.track->displayMatrix) SetDisplayMatrix(*first.track->displayMatrix, stream);
}

}  // namespace

const char* ClipFile::EndingFor(const VideoTrack& track) {
  return FitsMp4(track) ? ".mp4" : ".mkv";
}

void ClipFile::Close::operator()(AVFormatContext* context) const {
  avio_closep(&context->pb);
  avformat_free_context(context);
}

ClipFile::ClipFile(const std::string& path, const TapedPacket& first, Size size)
    : what_("cannot write '" + path + "'"), held_(path, OutputFile::Mode::Replace), start_(first.time) {
  WatchFfmpegLog();
  AVFormatContext* context = nullptr;
  AvCheck(avformat_alloc_output_context2(&context, nullptr, FitsMp4(*first.track) ? "mp4" : "matroska", nullptr),
          what_);
  context_.reset(context);
  AVStream* stream = avformat_new_stream(context, nullptr);
  if (stream == nullptr) throw std::bad_alloc();
  DescribeStream(first, size, *stream);
  context->flags |= AVFMT_FLAG_BITEXACT | AVFMT_FLAG_FLUSH_PACKETS;
  AvCheck(avio_open(&context->pb, ("file:" + path).c_str(), AVIO_FLAG_WRITE), what_);
  AvOptions options;
  options.Set("movflags", "frag_keyframe+delay_moov+default_base_moof");
  options.Set("frag_duration", "1000000");
  options.Set("cluster_time_limit", "1000");
  AvCheck(avformat_write_header(context, options.Address()), what_);

  // RTSP and Matroska carry no decoding times, nor say how far frames are reordered. So we make them, with room enough.
  constexpr int kReorderDepth = 5;
  const AVCodecDescriptor* codec = avcodec_descriptor_get(stream->codecpar->codec_id);
  const bool mayReorder = codec != nullptr && (codec->props & AV_CODEC_PROP_REORDER) != 0;
  for (int i = 1; mayReorder && i <= kReorderDepth; ++i) coming_.insert(start_ - i * first.interval);
}

void ClipFile::Add(const TapedPacket& packet) {
  const auto ticks = [this](double seconds) { return std::llround(seconds / av_q2d(context_->streams[0]->time_base)); };
  const AvPointer<AVPacket> data = AvOwn(av_packet_clone(packet.data.get()));
  coming_.insert(packet.time);
  data->dts = ticks(coming_.extract(coming_.begin()).value() - start_);
  if (lastDts_) data->dts = std::max(data->dts, *lastDts_ + 1);
  lastDts_ = data->dts;
  data->pts = std::max<int64_t>(data->dts, ticks(packet.time - start_));
  data->duration = ticks(packet.interval);
  data->stream_index = 0;
  data->flags &= AV_PKT_FLAG_KEY;
  AvCheck(av_write_frame(context_.get(), data.get()), what_);
}

void ClipFile::Finish() {
  AvCheck(av_write_trailer(context_.get()), what_);
  AvCheck(avio_closep(&context_->pb), what_);
  held_.Close();
}

}  // namespace MxBase
