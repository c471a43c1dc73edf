#include <opencv2/imgcodecs.hpp>

#include "MxBase/Media/OpenCvCodecs.h"

extern "C" constexpr MxBase::OpenCvCodecs kMxBaseOpenCvCodecs{
    [](std::string_view bytes) {
      return cv::imdecode({reinterpret_cast<const uint8_t*>(bytes.data()), static_cast<int>(bytes.size())},
                          cv::IMREAD_UNCHANGED);
    },
    [](const std::string& ending, const cv::Mat& pixels, int quality, std::vector<uint8_t>& bytes) {
      return cv::imencode(ending, pixels, bytes,
                          {cv::IMWRITE_JPEG_QUALITY, quality, cv::IMWRITE_WEBP_QUALITY, quality});
    }};
