#pragma once

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "MxBase/Core/Geometry.h"
#include "MxBase/SingleOp/OperatorDesc.h"

#ifdef MXBASE_WITH_OPENCV
#include <opencv2/core.hpp>
// Defines the Stream and Event that core.hpp only declares, which clang-tidy would take for ours.
#include <opencv2/core/cuda.hpp>
/// The same work in OpenCV, from `in` to `out`: lists of Mats, one for each tensor. `out` is kept between calls.
#define OPENCV(...) [=]([[maybe_unused]] const std::vector<cv::Mat>& in, std::vector<cv::Mat>& out) { __VA_ARGS__; }
#else
#define OPENCV(...) nullptr
namespace cv {
class Mat;
}
#endif

// Uses of every operator. The conformance suite runs them on awkward sizes, and the benchmark on 1080p.
namespace MxBase {

struct OpCase {
  std::string op;
  Params attributes;
  std::vector<TensorDesc> inputs;
  /// A tensor of three axes is a Mat with channels, and one of two a Mat with one. Outputs are compared as flat lists.
  std::function<void(const std::vector<cv::Mat>&, std::vector<cv::Mat>&)> openCv{};
  /// How far any variant, and how far OpenCV, may be from the reference. For floats above 1 both are relative.
  double tolerance = 0;
  double openCvTolerance = 0;
  /// Changes the random inputs, which are host memory: integers from 0 to 255, or floats from -4 to 4.
  std::function<void(const std::vector<Tensor>&, std::mt19937&)> edit{};

  std::string Label() const;
  OperatorDesc Desc() const;
  /// Contiguous, and in memory that the host can read.
  std::vector<Tensor> MakeInputs(std::mt19937& random) const;
};

/// For pictures of `size`. Each file in this folder adds a family.
std::vector<OpCase> AllCases(Size size);
void AddElementwiseCases(Size size, std::vector<OpCase>& cases);
void AddReductionCases(Size size, std::vector<OpCase>& cases);
void AddLayoutCases(Size size, std::vector<OpCase>& cases);
void AddImageCases(Size size, std::vector<OpCase>& cases);

/// For work that OpenCV has only for float32: converts the inputs to that, and the output to `type`.
decltype(OpCase::openCv) ThroughFloats(const decltype(OpCase::openCv)& work, DataType type);

#ifdef MXBASE_WITH_OPENCV
/// Views of contiguous tensors. One axis makes a row, and more than three a Mat with as many dimensions.
std::vector<cv::Mat> MatsOf(const std::vector<Tensor>& tensors);
#endif

}  // namespace MxBase
