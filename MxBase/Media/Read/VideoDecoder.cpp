#include "MxBase/Media/Read/VideoDecoder.h"

extern "C" {
#include <libavcodec/avcodec.h>
}

#include <cmath>
#include <cstring>
#include <numbers>

#include "MxBase/Core/Fail.h"
#include "MxBase/Runtime/DeviceState.h"
#include "MxBase/Runtime/PixelLayout.h"

namespace MxBase {
namespace {

// The matrix takes a stored point (x, y) to (m[0] x + m[3] y, m[1] x + m[4] y). Odd angles go to the nearest quarter.
Orientation OrientationOf(const DisplayMatrix& m) {
  const bool mirror = static_cast<double>(m[0]) * m[4] < static_cast<double>(m[1]) * m[3];
  const double sign = mirror ? -1 : 1;
  const auto turns = static_cast<int>(std::lround(std::atan2(sign * m[1], sign * m[0]) * 2 / std::numbers::pi));
  return {mirror, (turns + 4) % 4 * 90};
}

// An orientation inside the stream comes with one frame, and holds for those after it. The standard ends it at a
// keyframe, but FFmpeg's own filter repeats it a frame late, and the picture would flip back and forth.
Orientation OrientationOf(const AVFrame& frame, const Orientation& before) {
  const AVFrameSideData* own = av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX);
  if (own == nullptr) return before;
  DisplayMatrix matrix;
  std::memcpy(matrix.data(), own->data, sizeof matrix);
  return OrientationOf(matrix);
}

double PixelAspectOf(const AVFrame& frame, const VideoTrack& track) {
  const double aspect = track.pixelAspect > 0 ? track.pixelAspect : av_q2d(frame.sample_aspect_ratio);
  return aspect >= 0.1 && aspect <= 10 ? aspect : 1;
}

}  // namespace

VideoDecoder::VideoDecoder(std::shared_ptr<const VideoTrack> track, Device device, const DecoderOptions& options)
    : track_(std::move(track)), device_(std::move(device)) {
  const AVCodecParameters& parameters = *track_->parameters;
  if (parameters.width > 0 && parameters.height > 0) CheckPictureSize(parameters.width, parameters.height);
  const bool onBoard = options.hardware == "vaapi" || options.hardware == "qsv";
  const AVCodec* decoder =
      onBoard ? OnBoardDecoder(parameters, options.hardware) : avcodec_find_decoder(parameters.codec_id);
  if (decoder == nullptr)
    Fail(ErrorCode::Unsupported, "there is no decoder for '{}'", avcodec_get_name(parameters.codec_id));
  codec_ = AvOwn(avcodec_alloc_context3(decoder));
  AvCheck(avcodec_parameters_to_context(codec_.get(), &parameters), "cannot start the decoder");
  if (options.skipLoopFilter) codec_->skip_loop_filter = AVDISCARD_ALL;
  codec_->thread_count = options.threads;
  codec_->thread_type = options.mayDelay ? FF_THREAD_FRAME | FF_THREAD_SLICE : FF_THREAD_SLICE;
  // dav1d has threads of its own, and ignores their type.
  if (!options.mayDelay && parameters.codec_id == AV_CODEC_ID_AV1) codec_->flags |= AV_CODEC_FLAG_LOW_DELAY;
#ifdef MXBASE_WITH_CUDA
  if ((options.hardware.empty() || options.hardware == "cuda") && device_.State().Backend().CudaOrdinal())
    hardware_ = AttachNvdec(*codec_, device_);
#endif
  if (onBoard) hardware_ = AttachOnBoard(*codec_, options.hardware, device_);
  sizeGuard_->Watch(*codec_);
  AvCheck(avcodec_open2(codec_.get(), decoder, nullptr), "cannot start the decoder");
}

void VideoDecoder::Restart() {
  avcodec_flush_buffers(codec_.get());
  restarted_ = true;
}

bool VideoDecoder::Reorders() const {
  return codec_->has_b_frames > 0;
}

void VideoDecoder::Send(const AVPacket* packet, bool expendable) {
  // When H.264 ends just after an open keyframe that it started from, FFmpeg has not yet marked its last frames as
  // sound.
  if (packet == nullptr && restarted_) codec_->flags |= AV_CODEC_FLAG_OUTPUT_CORRUPT;
  codec_->skip_frame = expendable ? AVDISCARD_NONREF : AVDISCARD_DEFAULT;
  const int status = avcodec_send_packet(codec_.get(), packet);
  CheckSize(status);
  if (status < 0 && status != AVERROR_EOF) NoteDamage(status);
}

std::optional<DecodedFrame> VideoDecoder::Receive() {
  if (!received_) received_ = AvOwn(av_frame_alloc());
  AVFrame* frame = received_.get();
  // Good frames may wait behind a bad one. The bound guards against a decoder that only ever fails.
  constexpr int kMostFailuresInARow = 32;
  for (int attempt = 0;; ++attempt) {
    const int status = avcodec_receive_frame(codec_.get(), frame);
    CheckSize(status);
    if (status >= 0) break;
    if (status == AVERROR(EAGAIN) || status == AVERROR_EOF || attempt == kMostFailuresInARow) return std::nullopt;
    NoteDamage(status);
  }
  if (frame->decode_error_flags != 0) NoteDamage(AVERROR_INVALIDDATA);

  orientation_ = track_->displayMatrix ? OrientationOf(*track_->displayMatrix) : OrientationOf(*frame, orientation_);
  DecodedFrame decoded{.orientation = orientation_, .intra = frame->pict_type == AV_PICTURE_TYPE_I};
  if (frame->best_effort_timestamp != AV_NOPTS_VALUE) {
    decoded.seconds = static_cast<double>(frame->best_effort_timestamp) * track_->secondsPerTick;
  }
  return decoded;
}

Image VideoDecoder::TakePicture() {
  const double pixelAspect = PixelAspectOf(*received_, *track_);
  AvPointer<AVFrame> frame = std::move(received_);
  if (frame->hw_frames_ctx != nullptr) return hardware_->Take(*frame, pixelAspect);
  return rescaler_.Adopt(std::move(frame), pixelAspect, device_);
}

// An interlaced frame may take two packets, and hardware gives no promise for a frame whose references are missing.
bool VideoDecoder::CanDecodeAlone() const {
  const bool progressive = codec_->field_order == AV_FIELD_PROGRESSIVE || codec_->field_order == AV_FIELD_UNKNOWN;
  return (codec_->codec_id == AV_CODEC_ID_H264 || codec_->codec_id == AV_CODEC_ID_HEVC) && progressive && !hardware_;
}

std::optional<DecodedFrame> VideoDecoder::DecodeAlone(const AVPacket& packet) {
  const auto before = std::tuple(codec_->flags, codec_->flags2, codec_->skip_loop_filter, damageCount_, lastDamage_);
  codec_->flags |= AV_CODEC_FLAG_OUTPUT_CORRUPT;
  codec_->flags2 |= AV_CODEC_FLAG2_SHOW_ALL;
  if ((packet.flags & AV_PKT_FLAG_KEY) == 0) codec_->skip_loop_filter = AVDISCARD_ALL;
  damageCount_ = 0;
  std::optional<DecodedFrame> decoded;
  try {
    Send(&packet);
    Send(nullptr);
    decoded = Receive();
    if (decoded) decoded->picture = TakePicture();
  } catch (const Error&) {
    ++damageCount_;  // Decoding in earnest will meet it again.
  }
  if (damageCount_ > 0) decoded.reset();
  Restart();
  std::tie(codec_->flags, codec_->flags2, codec_->skip_loop_filter, damageCount_, lastDamage_) = before;
  return decoded;
}

// Frame threads meet a picture early. Its error comes in order, after the good frames before it.
void VideoDecoder::CheckSize(int status) {
  const bool runsAhead = (codec_->active_thread_type & FF_THREAD_FRAME) != 0;
  if (!runsAhead || (status < 0 && status != AVERROR(EAGAIN))) sizeGuard_->ThrowIfRefused();
}

void VideoDecoder::NoteDamage(int code) {
  if (code == AVERROR(ENOMEM)) AvCheck(code, "cannot decode");
  ++damageCount_;
  lastDamage_ = AvErrorText(code);
}

}  // namespace MxBase
