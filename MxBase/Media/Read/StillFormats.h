#pragma once

#include <opencv2/core/mat.hpp>
#include <optional>
#include <string_view>

// The readers behind DecodeImage. cv::imdecode alone cannot tell a size before it decodes, misses that a JPEG is cut
// short, gives either transparency or orientation, and lets libjpeg and libpng print to standard error.
namespace MxBase {

struct StoredStill {
  /// 8-bit BGR or BGRA.
  cv::Mat pixels;
  /// As EXIF numbers them, from 1 to 8.
  uint32_t orientation = 1;
};

/// Each refuses a picture past the limits before it decodes any pixel.
StoredStill DecodeJpeg(std::string_view bytes);
StoredStill DecodePng(std::string_view bytes);
StoredStill DecodeWebp(std::string_view bytes);
StoredStill DecodeBmp(std::string_view bytes);
StoredStill DecodePnm(std::string_view bytes);
StoredStill DecodeTiff(std::string_view bytes);

enum class TiffTag : uint16_t { Width = 256, Height = 257, Orientation = 274 };

/// A number from the first directory of a TIFF file, or of an EXIF block, which has the same form.
std::optional<uint32_t> FindTag(std::string_view tiff, TiffTag tag);

}  // namespace MxBase
