#pragma once

#include <mutex>
#include <opencv2/core/mat.hpp>
#include <opencv2/core/utility.hpp>

#include "MxBase/Runtime/Tensor.h"

namespace MxBase {

/// The worker pool owns the cores, so OpenCV must start no threads. Call it before using OpenCV.
inline void KeepOpenCvSingleThreaded() {
  static std::once_flag once;
  std::call_once(once, [] { cv::setNumThreads(0); });
}

/// A view of one plane of a picture.
inline cv::Mat MatOf(const Tensor& plane) {
  const Shape& shape = plane.GetShape();
  return {static_cast<int>(shape[0]), static_cast<int>(shape[1]), CV_8UC(static_cast<int>(shape[2])), plane.Data(),
          static_cast<size_t>(plane.ByteStrides()[0])};
}

}  // namespace MxBase
