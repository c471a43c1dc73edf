#include "MxBase/Media/Write/VideoEncoder.h"

extern "C" {
#include <libavcodec/avcodec.h>
}

#include <algorithm>
#include <cmath>

#include "MxBase/Core/Fail.h"
#include "MxBase/Runtime/PixelLayout.h"

namespace MxBase {
namespace {

constexpr int64_t kKeyframeTicks = int64_t{2} * VideoEncoder::kTicksPerSecond;
constexpr int64_t kLongestFrameTicks = int64_t{3600} * VideoEncoder::kTicksPerSecond;  // MP4 takes only 31 bits.

ImageDesc EncodedDesc(const ImageDesc& first) {
  const auto even = [](int side) { return side + side % 2; };
  return {{even(first.size.width), even(first.size.height)},
          PixelFormat::I420,
          LayoutOf(first.format).yuv ? first.matrix : ColorMatrix::Bt709,
          ColorRange::Limited,
          first.pixelAspect};
}

}  // namespace

Param EncoderOptions::CrfParam() {
  return Param("crf", Param::Type::Int, "Quality: lower is better and larger.").Range(1, 51).Default(23);
}

Param EncoderOptions::PresetParam() {
  return Param("preset", Param::Type::Text, "Slower gives fewer bytes for the same quality.")
      .OneOf({"ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow"})
      .Default("veryfast");
}

VideoEncoder::VideoEncoder(const ImageDesc& first, const EncoderOptions& options)
    : desc_(EncodedDesc(first)),
      frameTicks_(std::clamp<int64_t>(std::llround(options.frameInterval * kTicksPerSecond), 1, kLongestFrameTicks)) {
  WatchFfmpegLog();
  const AVCodec* encoder = avcodec_find_encoder_by_name("libx264");
  if (encoder == nullptr) Fail(ErrorCode::Unsupported, "this build of FFmpeg has no libx264 encoder");
  codec_ = AvOwn(avcodec_alloc_context3(encoder));
  Describe(desc_, *codec_);
  codec_->time_base = {1, kTicksPerSecond};
  codec_->framerate = av_d2q(1 / options.frameInterval, 60000);
  codec_->thread_count = 1;
  codec_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  AvOptions x264;
  x264.Set("preset", options.preset);
  std::string further = options.repeatHeaders ? "repeat-headers=1" : "repeat-headers=0";
  if (options.kilobitsPerSecond > 0) {
    further += ":force-cfr=0";  // Share the bits out by timestamps: a camera's frame rate is not known in advance.
    codec_->bit_rate = codec_->rc_max_rate = codec_->rc_buffer_size = options.kilobitsPerSecond * 1000;
  } else {
    x264.Set("crf", std::to_string(options.crf));
  }
  x264.Set("x264-params", further);
  x264.Set("tune", "zerolatency");
  x264.Set("forced-idr", "1");
  AvCheck(avcodec_open2(codec_.get(), encoder, x264.Address()), "cannot start the H.264 encoder");
  parameters_ = AvOwn(avcodec_parameters_alloc());
  AvCheck(avcodec_parameters_from_context(parameters_.get(), codec_.get()), "cannot start the H.264 encoder");
}

std::vector<AvPointer<AVPacket>> VideoEncoder::Encode(const Image& picture, double seconds) {
  const AvPointer<AVFrame> frame = rescaler_.Export(picture, desc_);
  frame->pts = lastTick_ = std::max<int64_t>(std::llround(seconds * kTicksPerSecond), lastTick_ + 1);
  if (frame->pts - lastKeyTick_ >= kKeyframeTicks) {
    frame->pict_type = AV_PICTURE_TYPE_I;
    lastKeyTick_ = frame->pts;
  }
  AvCheck(avcodec_send_frame(codec_.get(), frame.get()), "cannot encode");
  std::vector<AvPointer<AVPacket>> packets;
  while (true) {
    AvPointer<AVPacket> packet = AvOwn(av_packet_alloc());
    const int status = avcodec_receive_packet(codec_.get(), packet.get());
    if (status == AVERROR(EAGAIN)) return packets;
    AvCheck(status, "cannot encode");
    packet->duration = frameTicks_;
    packets.push_back(std::move(packet));
  }
}

}  // namespace MxBase
