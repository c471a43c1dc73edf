#include "MxBase/Media/Read/StillFormats.h"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "MxBase/Core/Fail.h"
#include "MxBase/Media/AvImage.h"
#include "MxBase/Media/OpenCvCodecs.h"
#include "MxBase/Runtime/PixelLayout.h"

namespace MxBase {
namespace {

constexpr const char* kWhat = "the image is cut short or damaged";

// Bytes past the end count as zeros.
uint32_t NumberAt(std::string_view bytes, size_t offset, size_t length, bool bigEndian) {
  uint32_t number = 0;
  for (size_t i = 0; i < length; ++i) {
    const size_t at = offset + (bigEndian ? i : length - 1 - i);
    number = number << 8 | (at < bytes.size() ? static_cast<uint8_t>(bytes[at]) : 0);
  }
  return number;
}

std::string_view PngChunk(std::string_view png, std::string_view name) {
  for (size_t at = 8; at + 8 <= png.size(); at += size_t{12} + NumberAt(png, at, 4, true)) {
    if (png.substr(at + 4, 4) == name) return png.substr(at + 8, NumberAt(png, at, 4, true));
  }
  return {};
}

std::string_view WebpChunk(std::string_view webp, std::string_view name) {
  for (size_t at = 12; at + 8 <= webp.size();) {
    const size_t length = NumberAt(webp, at + 4, 4, false);
    if (webp.substr(at, 4) == name) return webp.substr(at + 8, length);
    at += 8 + length + length % 2;
  }
  return {};
}

AvPointer<AVFrame> DecodeFrame(AVCodecID format, std::string_view bytes) {
  WatchFfmpegLog();
  const AVCodec* decoder = avcodec_find_decoder(format);
  const AvPointer<AVCodecContext> codec = AvOwn(avcodec_alloc_context3(decoder));
  SizeGuard guard;
  guard.Watch(*codec);
  AvCheck(avcodec_open2(codec.get(), decoder, nullptr), "cannot start the decoder");
  const AvPointer<AVPacket> packet = AvOwn(av_packet_alloc());
  AvCheck(av_new_packet(packet.get(), static_cast<int>(bytes.size())), "cannot decode the image");
  std::ranges::copy(bytes, reinterpret_cast<char*>(packet->data));
  AvPointer<AVFrame> frame = AvOwn(av_frame_alloc());
  int status = avcodec_send_packet(codec.get(), packet.get());
  if (status >= 0) status = avcodec_receive_frame(codec.get(), frame.get());
  guard.ThrowIfRefused();
  AvCheck(status, "cannot decode the image");
  return frame;
}

cv::Mat DecodeWithFfmpeg(AVCodecID format, std::string_view bytes) {
  const AvPointer<AVFrame> from = DecodeFrame(format, bytes);
  const auto stored = static_cast<AVPixelFormat>(from->format);
  const bool alpha = (av_pix_fmt_desc_get(stored)->flags & AV_PIX_FMT_FLAG_ALPHA) != 0;
  const AvPointer<SwsContext> converter = AvOwn(sws_getContext(
      from->width, from->height, stored, from->width, from->height, alpha ? AV_PIX_FMT_BGRA : AV_PIX_FMT_BGR24,
      SWS_BILINEAR | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT | SWS_FULL_CHR_H_INP, nullptr, nullptr, nullptr));
  const AvPointer<AVFrame> to = AvOwn(av_frame_alloc());
  AvCheck(sws_scale_frame(converter.get(), to.get(), from.get()), "cannot convert the image");
  return cv::Mat(to->height, to->width, alpha ? CV_8UC4 : CV_8UC3, to->data[0], to->linesize[0]).clone();
}

}  // namespace

std::optional<uint32_t> FindTag(std::string_view tiff, TiffTag tag) {
  constexpr std::string_view kExifPrefix("Exif\0\0", 6);
  constexpr size_t kEntryBytes = 12;
  constexpr uint32_t kShortType = 3;
  if (tiff.starts_with(kExifPrefix)) tiff.remove_prefix(kExifPrefix.size());
  if (!tiff.starts_with("II") && !tiff.starts_with("MM")) return std::nullopt;
  const auto number = [&](size_t offset, size_t length) { return NumberAt(tiff, offset, length, tiff[0] == 'M'); };
  const size_t directory = number(4, 4);
  for (size_t i = 0; i < number(directory, 2); ++i) {
    const size_t entry = directory + 2 + i * kEntryBytes;
    if (number(entry, 2) == static_cast<uint32_t>(tag)) {
      return number(entry + 8, number(entry + 2, 2) == kShortType ? 2 : 4);
    }
  }
  return std::nullopt;
}

StoredStill DecodePng(std::string_view bytes) {
  // FFmpeg does not name a size that is past its own limit.
  const std::string_view header = PngChunk(bytes, "IHDR");
  if (header.size() >= 8) CheckPictureSize(NumberAt(header, 0, 4, true), NumberAt(header, 4, 4, true));
  return {DecodeWithFfmpeg(AV_CODEC_ID_PNG, bytes), FindTag(PngChunk(bytes, "eXIf"), TiffTag::Orientation).value_or(1)};
}

StoredStill DecodeWebp(std::string_view bytes) {
  if (!WebpChunk(bytes, "ANIM").empty()) Fail(ErrorCode::Unsupported, "animated WebP is not supported");
  if (size_t{8} + NumberAt(bytes, 4, 4, false) > bytes.size()) Fail(ErrorCode::Io, kWhat);
  return {DecodeWithFfmpeg(AV_CODEC_ID_WEBP, bytes),
          FindTag(WebpChunk(bytes, "EXIF"), TiffTag::Orientation).value_or(1)};
}

StoredStill DecodeBmp(std::string_view bytes) {
  return {DecodeWithFfmpeg(AV_CODEC_ID_BMP, bytes)};
}

StoredStill DecodePnm(std::string_view bytes) {
  return {DecodeWithFfmpeg(AV_CODEC_ID_PPM, bytes)};
}

// FFmpeg lacks tiles and JPEG compression in TIFF. OpenCV turns the picture upright itself.
StoredStill DecodeTiff(std::string_view bytes) {
  const auto width = FindTag(bytes, TiffTag::Width);
  const auto height = FindTag(bytes, TiffTag::Height);
  if (!width || !height) Fail(ErrorCode::Io, kWhat);
  CheckPictureSize(*width, *height);
  cv::Mat pixels = LoadOpenCvCodecs().decode(bytes);
  if (pixels.empty()) Fail(ErrorCode::Io, kWhat);
  if (pixels.depth() != CV_8U && pixels.depth() != CV_16U) {
    Fail(ErrorCode::Unsupported, "a TIFF image must hold unsigned whole numbers of up to 16 bits");
  }
  // libtiff hands over 8-bit colors multiplied by their alpha.
  if (pixels.type() == CV_8UC4) cv::cvtColor(pixels, pixels, cv::COLOR_mRGBA2RGBA);
  if (pixels.depth() == CV_16U) pixels.convertTo(pixels, CV_8U, 1.0 / 257);
  if (pixels.channels() == 1) cv::cvtColor(pixels, pixels, cv::COLOR_GRAY2BGR);
  return {pixels};
}

}  // namespace MxBase
