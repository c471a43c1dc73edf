#include "MxBase/Media/Read/StillImage.h"

#include <algorithm>
#include <array>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Media/OpenCvCodecs.h"
#include "MxBase/Media/Read/StillFormats.h"
#include "MxBase/Ops/OpenCv/Mat.h"

namespace MxBase {
namespace {

bool EndsWithOneOf(const std::filesystem::path& path, std::initializer_list<std::string_view> endings) {
  return std::ranges::find(endings, Lowercase(path.extension().string())) != endings.end();
}

StoredStill DecodeByContent(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\xFF\xD8")) return DecodeJpeg(bytes);
  if (bytes.starts_with("\x89PNG")) return DecodePng(bytes);
  if (bytes.starts_with("RIFF")) return DecodeWebp(bytes);
  if (bytes.starts_with("BM")) return DecodeBmp(bytes);
  if (bytes.starts_with("II*\0"sv) || bytes.starts_with("MM\0*"sv)) return DecodeTiff(bytes);
  if (bytes.substr(0, 2) >= "P1" && bytes.substr(0, 2) <= "P6") return DecodePnm(bytes);
  Fail(ErrorCode::Io, "it is no JPEG, PNG, BMP, WebP, TIFF or PNM image");
}

// As a browser shows it. Dropping alpha would have the model find things that nobody can see.
cv::Mat OnWhite(const cv::Mat& bgra) {
  cv::Mat bgr(bgra.size(), CV_8UC3);
  for (int y = 0; y < bgr.rows; ++y) {
    const auto* from = bgra.ptr<cv::Vec4b>(y);
    auto* to = bgr.ptr<cv::Vec3b>(y);
    for (int x = 0; x < bgr.cols; ++x) {
      for (int c = 0; c < 3; ++c) to[x][c] = static_cast<uint8_t>(255 - ((255 - from[x][c]) * from[x][3] + 127) / 255);
    }
  }
  return bgr;
}

// EXIF's 5 to 8 are its 1 to 4 after a transposition.
cv::Mat Upright(cv::Mat pixels, uint32_t orientation) {
  if (orientation < 2 || orientation > 8) return pixels;
  if (orientation > 4) pixels = cv::Mat(pixels.t());
  constexpr std::array kFlipCodes{1, -1, 0};  // Left to right, both ways, top to bottom.
  if (orientation != 5) cv::flip(pixels, pixels, kFlipCodes.at((orientation - 2) % 4));
  return pixels;
}

}  // namespace

bool IsImageName(const std::filesystem::path& path) {
  return EndsWithOneOf(path, {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".webp", ".tif", ".tiff", ".pbm",
                              ".pgm", ".ppm", ".pnm"});
}

bool IsVideoName(const std::filesystem::path& path) {
  return EndsWithOneOf(path,
                       {".mp4",  ".m4v", ".mov",  ".3gp", ".mkv",  ".webm", ".avi",  ".ts",  ".mts",   ".m2ts", ".mpg",
                        ".mpeg", ".vob", ".flv",  ".wmv", ".asf",  ".ogv",  ".mxf",  ".dav", ".dv",    ".gif",  ".y4m",
                        ".ivf",  ".obu", ".h264", ".264", ".h265", ".265",  ".hevc", ".m2v", ".mjpeg", ".mjpg"});
}

Image DecodeImage(std::string_view bytes, const Device& device) {
  KeepOpenCvSingleThreaded();
  if (bytes.empty()) Fail(ErrorCode::Io, "the image is empty");
  if (bytes.size() > Limits::kImageFileBytes) {
    Fail(ErrorCode::InvalidArgument, "the image is larger than the limit of {} bytes", Limits::kImageFileBytes);
  }
  auto pixels = std::make_shared<cv::Mat>();
  try {
    const StoredStill stored = DecodeByContent(bytes);
    *pixels = Upright(stored.pixels.channels() == 4 ? OnWhite(stored.pixels) : stored.pixels, stored.orientation);
  } catch (const cv::Exception& error) {
    Fail(ErrorCode::Io, "cannot decode the image: {}", error.err);
  }
  const ImageDesc desc{{pixels->cols, pixels->rows}, PixelFormat::Bgr};
  const Shape strides{static_cast<int64_t>(pixels->step[0]), 3, 1};
  return {desc, {Tensor::Borrow(pixels->data, desc.Planes()[0], device, strides, pixels)}};
}

Image ReadImage(const std::filesystem::path& path, const Device& device) {
  const std::string bytes = ReadFile(path, Limits::kImageFileBytes);
  try {
    return DecodeImage(bytes, device);
  } catch (const Error& error) {
    Fail(error.Code(), "cannot read '{}': {}", path.string(), error.what());
  }
}

std::string EncodeImage(const Image& picture, const std::string& ending, int quality) {
  KeepOpenCvSingleThreaded();
  std::vector<uint8_t> bytes;
  try {
    if (!LoadOpenCvCodecs().encode(ending, MatOf(picture.Planes().at(0)), quality, bytes)) {
      Fail(ErrorCode::Io, "cannot encode a {} image", ending);
    }
  } catch (const cv::Exception& error) {
    Fail(ErrorCode::Io, "cannot encode a {} image: {}", ending, error.err);
  }
  return {bytes.begin(), bytes.end()};
}

}  // namespace MxBase
