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

/// OpenCV has no 64-bit integers. They pass as doubles, which is right only for moving them.
inline int OpenCvDepth(DataType type) {
  switch (type) {
    case DataType::UInt8:
      return CV_8U;
    case DataType::Int32:
      return CV_32S;
    case DataType::Int64:
      return CV_64F;
    case DataType::Float16:
      return CV_16F;
    case DataType::Float32:
      break;
  }
  return CV_32F;
}

/// A view of a [rows, columns] or [rows, columns, channels] tensor that has gaps only between its rows.
inline cv::Mat MatOf(const Tensor& tensor) {
  const Shape& shape = tensor.GetShape();
  const int channels = shape.Rank() > 2 ? static_cast<int>(shape[2]) : 1;
  return {static_cast<int>(shape[0]), static_cast<int>(shape[1]), CV_MAKETYPE(OpenCvDepth(tensor.Type()), channels),
          tensor.Data(), static_cast<size_t>(tensor.ByteStrides()[0])};
}

}  // namespace MxBase
