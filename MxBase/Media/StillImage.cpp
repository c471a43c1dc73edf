#include "MxBase/Media/StillImage.h"

#include <algorithm>
#include <opencv2/imgcodecs.hpp>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Media/OpenCv.h"

namespace MxBase {
namespace {

bool EndsWithOneOf(const std::filesystem::path& path, std::initializer_list<std::string_view> endings) {
  return std::ranges::find(endings, Lowercase(path.extension().string())) != endings.end();
}

}  // namespace

bool IsImageName(const std::filesystem::path& path) {
  return EndsWithOneOf(
      path, {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".webp", ".tif", ".tiff", ".pbm", ".pgm", ".ppm"});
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
  auto pixels = std::make_shared<cv::Mat>();
  try {
    *pixels = cv::imdecode({reinterpret_cast<const uint8_t*>(bytes.data()), static_cast<int>(bytes.size())},
                           cv::IMREAD_COLOR);
  } catch (const cv::Exception& error) {
    Fail(ErrorCode::Io, "cannot decode the image: {}", error.err);
  }
  if (pixels->empty()) Fail(ErrorCode::Io, "it is damaged, or is no JPEG, PNG, BMP, WebP, TIFF or PNM image");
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
    if (!cv::imencode(ending, MatOf(picture.Planes().at(0)), bytes,
                      {cv::IMWRITE_JPEG_QUALITY, quality, cv::IMWRITE_WEBP_QUALITY, quality})) {
      Fail(ErrorCode::Io, "cannot encode a {} image", ending);
    }
  } catch (const cv::Exception& error) {
    Fail(ErrorCode::Io, "cannot encode a {} image: {}", ending, error.err);
  }
  return {bytes.begin(), bytes.end()};
}

}  // namespace MxBase
