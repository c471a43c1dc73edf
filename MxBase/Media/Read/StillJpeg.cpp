// clang-format off: each of these needs the one before it.
#include <cstdio>
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <array>
#include <memory>
#include <opencv2/core.hpp>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Media/Read/StillFormats.h"
#include "MxBase/Runtime/PixelLayout.h"

namespace MxBase {
namespace {

constexpr int kExifMarker = JPEG_APP0 + 1;

std::string MessageOf(j_common_ptr jpeg) {
  std::array<char, JMSG_LENGTH_MAX> text{};
  jpeg->err->format_message(jpeg, text.data());
  return text.data();
}

[[noreturn]] void OnError(j_common_ptr jpeg) {
  Fail(ErrorCode::Io, "cannot decode the JPEG image: {}", MessageOf(jpeg));
}

void OnMessage(j_common_ptr jpeg, int level) {
  if (level >= 0) return;
  // The file or its data ended early, and libjpeg would make up the rest of the picture in gray.
  if (jpeg->err->msg_code == JWRN_HIT_MARKER) Fail(ErrorCode::Io, "the JPEG image is cut short or damaged");
  if (jpeg->err->num_warnings++ == 0) Log(LogLevel::Debug, "libjpeg: {}", MessageOf(jpeg));
}

uint32_t OrientationOf(const jpeg_decompress_struct& jpeg) {
  for (const auto* marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view block(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (const auto orientation = FindTag(block, TiffTag::Orientation)) return *orientation;
  }
  return 1;
}

// JPEG files hold inks inverted, as Adobe's programs write them: 255 is none.
cv::Mat BgrOfInks(const cv::Mat& cmyk) {
  std::array<cv::Mat, 4> inks;
  cv::split(cmyk, inks.data());
  const auto light = [&](size_t ink) -> cv::Mat { return inks[ink].mul(inks[3], 1.0 / 255); };
  cv::Mat bgr;
  cv::merge(std::vector{light(2), light(1), light(0)}, bgr);
  return bgr;
}

}  // namespace

StoredStill DecodeJpeg(std::string_view bytes) {
  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  errors.error_exit = &OnError;
  errors.emit_message = &OnMessage;
  const std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> owner(&jpeg, &jpeg_destroy_decompress);
  jpeg_create_decompress(&jpeg);
  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_save_markers(&jpeg, kExifMarker, UINT16_MAX);
  jpeg_read_header(&jpeg, TRUE);
  CheckPictureSize(jpeg.image_width, jpeg.image_height);

  const bool inks = jpeg.num_components == 4;
  jpeg.out_color_space = inks ? JCS_CMYK : JCS_EXT_BGR;
  jpeg_start_decompress(&jpeg);
  cv::Mat pixels(static_cast<int>(jpeg.output_height), static_cast<int>(jpeg.output_width), inks ? CV_8UC4 : CV_8UC3);
  for (int y = 0; y < pixels.rows; ++y) {
    JSAMPROW row = pixels.ptr(y);
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  return {inks ? BgrOfInks(pixels) : pixels, OrientationOf(jpeg)};
}

}  // namespace MxBase
