#include "MxBase/Media/Write/Mp4Packager.h"

extern "C" {
#include <libavformat/avformat.h>
#include <libavutil/opt.h>
}

#include <utility>

#include "MxBase/Media/Write/VideoEncoder.h"

namespace MxBase {
namespace {

constexpr AVRational kEncoderTick{1, VideoEncoder::kTicksPerSecond};
constexpr const char* kWhat = "cannot package MP4";

}  // namespace

void Mp4Packager::Free::operator()(AVFormatContext* context) const {
  if (context->pb != nullptr) av_free(context->pb->buffer);
  avio_context_free(&context->pb);
  avformat_free_context(context);
}

Mp4Packager::Mp4Packager(const AVCodecParameters& parameters) {
  AVFormatContext* context = nullptr;
  AvCheck(avformat_alloc_output_context2(&context, nullptr, "mp4", nullptr), kWhat);
  context_.reset(context);

  constexpr int kBufferBytes = 1 << 16;
  // The data is const from FFmpeg 7 on.
  const auto append = [](void* bytes, auto* data, int size) {
    static_cast<std::string*>(bytes)->append(reinterpret_cast<const char*>(data), static_cast<size_t>(size));
    return size;
  };
  auto* buffer = static_cast<unsigned char*>(av_malloc(kBufferBytes));
  context->pb = avio_alloc_context(buffer, kBufferBytes, 1, &bytes_, nullptr, append, nullptr);
  AVStream* stream = avformat_new_stream(context, nullptr);
  if (buffer == nullptr || context->pb == nullptr || stream == nullptr) throw std::bad_alloc();
  AvCheck(avcodec_parameters_copy(stream->codecpar, &parameters), kWhat);
  stream->time_base = kEncoderTick;
  stream->sample_aspect_ratio = parameters.sample_aspect_ratio;

  AvOptions options;
  options.Set("movflags", "frag_keyframe+empty_moov+default_base_moof");
  options.Set("frag_duration", "1000000");
  AvCheck(avformat_write_header(context, options.Address()), kWhat);
}

std::string Mp4Packager::Add(AVPacket& packet) {
  av_packet_rescale_ts(&packet, kEncoderTick, context_->streams[0]->time_base);
  AvCheck(av_write_frame(context_.get(), &packet), kWhat);
  return TakeBytes();
}

std::string Mp4Packager::Flush() {
  AvCheck(av_write_frame(context_.get(), nullptr), kWhat);
  // Without this the next frame would be moved back to where this fragment ends.
  AvCheck(av_opt_set(context_->priv_data, "movflags", "+frag_discont", 0), kWhat);
  return TakeBytes();
}

std::string Mp4Packager::Finish() {
  AvCheck(av_write_trailer(context_.get()), kWhat);
  return TakeBytes();
}

std::string Mp4Packager::TakeBytes() {
  avio_flush(context_->pb);
  return std::exchange(bytes_, {});
}

}  // namespace MxBase
