#pragma once

#include <opencv2/core.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace MxBase {

/// What we use of OpenCV's imgcodecs. Debian's build needs a hundred libraries, which would double the time and the
/// memory of every start, so it is a module that is loaded on first use.
struct OpenCvCodecs {
  cv::Mat (*decode)(std::string_view bytes);
  bool (*encode)(const std::string& ending, const cv::Mat& pixels, int quality, std::vector<uint8_t>& bytes);
};

const OpenCvCodecs& LoadOpenCvCodecs();

}  // namespace MxBase
