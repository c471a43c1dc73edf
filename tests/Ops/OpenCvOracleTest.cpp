#include <gtest/gtest.h>

#include <opencv2/imgproc.hpp>

#include "MxBase/Ops/Color.h"
#include "tests/Ops/Chains.h"

namespace MxBase {
namespace {

class OpenCvOracle : public testing::Test {
 protected:
  // Within the limited range: OpenCV raises luma to 16 before it converts, and we clip only the result.
  cv::Mat Picture(int rows, int columns, int channels) {
    cv::Mat picture(rows, columns, CV_8UC(channels));
    random_.fill(picture, cv::RNG::UNIFORM, 16, 241);
    return picture;
  }

  static double Difference(const cv::Mat& input, const std::vector<TensorDesc>& planes, const OperatorDesc& op,
                           const cv::Mat& expected) {
    std::vector<Tensor> inputs;
    uint8_t* next = input.data;
    for (const TensorDesc& plane : planes) {
      inputs.push_back(Tensor::Borrow(next, plane, Device::Current()));
      next += plane.ByteSize();
    }
    return LargestDifference(EvaluateReference(inputs, {op}), {expected.datastart, expected.dataend});
  }

  static double Difference(const cv::Mat& input, const char* name, const Params& attributes, const cv::Mat& expected) {
    return Difference(input, {{{input.rows, input.cols, input.channels()}}}, OperatorDesc(name, attributes), expected);
  }

 private:
  cv::RNG random_{1};
};

TEST_F(OpenCvOracle, ConvertColor) {
  using enum PixelFormat;
  struct Conversion {
    PixelFormat from;
    PixelFormat to;
    int code;
    int rows;
    int channels;
  };
  for (const Conversion& conversion : std::vector<Conversion>{{I420, Bgr, cv::COLOR_YUV2BGR_I420, 36, 1},
                                                              {I420, Rgb, cv::COLOR_YUV2RGB_I420, 36, 1},
                                                              {Nv12, Bgr, cv::COLOR_YUV2BGR_NV12, 36, 1},
                                                              {Nv21, Rgb, cv::COLOR_YUV2RGB_NV21, 36, 1},
                                                              {Yuyv, Bgr, cv::COLOR_YUV2BGR_YUYV, 24, 2},
                                                              {Uyvy, Rgb, cv::COLOR_YUV2RGB_UYVY, 24, 2},
                                                              {Bgr, Rgb, cv::COLOR_BGR2RGB, 24, 3},
                                                              {Bgr, Gray, cv::COLOR_BGR2GRAY, 24, 3},
                                                              {Rgb, Gray, cv::COLOR_RGB2GRAY, 24, 3},
                                                              {Gray, Bgr, cv::COLOR_GRAY2BGR, 24, 1}}) {
    const ImageDesc source{{38, 24}, conversion.from};
    const cv::Mat input = Picture(conversion.rows, source.size.width, conversion.channels);
    cv::Mat expected;
    cv::cvtColor(input, expected, conversion.code);
    EXPECT_LE(Difference(input, source.Planes(), ConvertColorDesc(source, conversion.to), expected), 1)
        << ToString(conversion.from) << " to " << ToString(conversion.to);
  }
}

TEST_F(OpenCvOracle, BilinearResize) {
  for (const int channels : {1, 3, 4}) {
    const cv::Mat input = Picture(22, 38, channels);
    for (const cv::Size size : {cv::Size(1, 1), {19, 11}, {7, 50}, {38, 22}, {101, 3}}) {
      cv::Mat expected;
      cv::resize(input, expected, size, 0, 0, cv::INTER_LINEAR);
      EXPECT_LE(Difference(input, "resize", {{"width", size.width}, {"height", size.height}}, expected), 1) << size;
    }
  }
}

#ifdef __x86_64__  // Elsewhere OpenCV hands resizing to libraries that round otherwise.
TEST_F(OpenCvOracle, TheFastResizeGivesTheSameBytes) {
  for (const int channels : {1, 3}) {
    const cv::Mat input = Picture(427, 640, channels);
    const std::vector inputs{Tensor::Borrow(input.data, {{427, 640, channels}}, Device::Current())};
    for (const cv::Size size : {cv::Size(416, 277), {224, 224}, {701, 480}, {33, 900}, {640, 100}}) {
      cv::Mat expected;
      cv::resize(input, expected, size, 0, 0, cv::INTER_LINEAR);
      const Plan plan =
          PlanFor(inputs, {OperatorDesc("resize", {{"width", size.width}, {"height", size.height}})}, "simd");
      EXPECT_EQ(LargestDifference(Evaluate(plan, inputs), {expected.datastart, expected.dataend}), 0) << size;
    }
  }
}
#endif

TEST_F(OpenCvOracle, NearestResize) {
  const cv::Mat input = Picture(24, 40, 3);
  for (const cv::Size size : {cv::Size(16, 16), {80, 48}, {64, 32}}) {
    cv::Mat expected;
    cv::resize(input, expected, size, 0, 0, cv::INTER_NEAREST_EXACT);
    const Params attributes{{"width", size.width}, {"height", size.height}, {"interpolation", "nearest"}};
    EXPECT_EQ(Difference(input, "resize", attributes, expected), 0) << size;
  }
}

TEST_F(OpenCvOracle, CropPadAndLetterbox) {
  const cv::Mat input = Picture(30, 60, 3);
  const cv::Mat part = input(cv::Rect(3, 5, 20, 7)).clone();
  EXPECT_EQ(Difference(input, "crop", {{"x", 3}, {"y", 5}, {"width", 20}, {"height", 7}}, part), 0);

  cv::Mat padded;
  cv::copyMakeBorder(input, padded, 1, 2, 3, 4, cv::BORDER_CONSTANT, {5, 6, 7});
  const Params sides{{"top", 1}, {"bottom", 2}, {"left", 3}, {"right", 4}, {"value", {5, 6, 7}}};
  EXPECT_EQ(Difference(input, "pad", sides, padded), 0);

  cv::Mat scaled;
  cv::resize(input, scaled, {26, 13});
  cv::copyMakeBorder(scaled, padded, 6, 7, 0, 0, cv::BORDER_CONSTANT, cv::Scalar::all(114));
  EXPECT_LE(Difference(input, "letterbox", {{"width", 26}, {"height", 26}, {"value", 114}}, padded), 1);
}

TEST_F(OpenCvOracle, FlipAndRotate) {
  const cv::Mat input = Picture(5, 9, 3);
  for (const auto& [direction, code] : {std::pair{"horizontal", 1}, {"vertical", 0}, {"both", -1}}) {
    cv::Mat expected;
    cv::flip(input, expected, code);
    EXPECT_EQ(Difference(input, "flip", {{"direction", direction}}, expected), 0) << direction;
  }
  for (const auto& [degrees, code] :
       {std::pair{90, cv::ROTATE_90_CLOCKWISE}, {180, cv::ROTATE_180}, {270, cv::ROTATE_90_COUNTERCLOCKWISE}}) {
    cv::Mat expected;
    cv::rotate(input, expected, code);
    EXPECT_EQ(Difference(input, "rotate", {{"degrees", degrees}}, expected), 0) << degrees;
  }
}

}  // namespace
}  // namespace MxBase
