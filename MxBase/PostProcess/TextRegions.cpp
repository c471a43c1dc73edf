// Differentiable binarization, as in PaddleOCR: a map of where the cores of lines of text are.
#include <numbers>
#include <opencv2/imgproc.hpp>

#include "MxBase/Core/Fail.h"
#include "MxBase/Ops/OpenCv/Mat.h"
#include "MxBase/PostProcess/Detector.h"

namespace MxBase {
namespace {

constexpr float kInside = 0.3F;
constexpr float kThinnest = 3;
// The model was trained on shrunken lines. This times a core's area, over its perimeter, undoes that.
constexpr float kRegrowth = 1.6F;
// A line that is this much taller than wide is read downwards.
constexpr float kUpright = 1.5F;

float MeanWithin(const cv::Mat& map, const cv::RotatedRect& core) {
  const cv::Rect around = core.boundingRect() & cv::Rect({}, map.size());
  std::array<cv::Point2f, 4> corners;
  core.points(corners.data());
  std::vector<cv::Point> polygon;
  for (const cv::Point2f& corner : corners) polygon.push_back(cv::Point(corner) - around.tl());
  cv::Mat inside = cv::Mat::zeros(around.size(), CV_8U);
  cv::fillConvexPoly(inside, polygon, 1);
  return static_cast<float>(cv::mean(map(around), inside)[0]);
}

cv::RotatedRect AsItIsRead(cv::RotatedRect line) {
  const auto turn = [&](float degrees) {
    line = {line.center, {line.size.height, line.size.width}, line.angle + degrees};
  };
  while (line.angle > 45) turn(-90);
  while (line.angle <= -45) turn(90);
  if (line.size.height >= kUpright * line.size.width) turn(90);
  return line;
}

class TextRegions final : public Detector {
 public:
  explicit TextRegions(const DecoderSetup& setup) : Detector(setup, 1, 1) { KeepOpenCvSingleThreaded(); }

 private:
  std::vector<Candidate> Find(std::span<const Tensor> outputs) const override {
    const Shape& shape = outputs[0].GetShape();
    const cv::Mat map(static_cast<int>(shape[2]), static_cast<int>(shape[3]), CV_32F, outputs[0].Data<float>());
    const float scale = static_cast<float>(Input().width) / static_cast<float>(map.cols);
    std::vector<std::vector<cv::Point>> outlines;
    cv::findContours(map > kInside, outlines, cv::RETR_EXTERNAL, cv::CHAIN_APPROX_SIMPLE);
    std::vector<Candidate> candidates;
    for (const std::vector<cv::Point>& outline : outlines) {
      cv::RotatedRect line = cv::minAreaRect(outline);
      // The outline goes through the middles of the outermost cells.
      const cv::Size2f core = line.size + cv::Size2f(1, 1);
      if (std::min(core.width, core.height) < kThinnest) continue;
      const float score = MeanWithin(map, line);
      if (!GetClasses().Keeps(0, score)) continue;
      const float growth = kRegrowth * core.area() / (core.width + core.height);
      line = AsItIsRead({line.center + cv::Point2f(0.5, 0.5), core + cv::Size2f(growth, growth), line.angle});
      const Box box =
          BoxAt(line.center.x * scale, line.center.y * scale, line.size.width * scale, line.size.height * scale);
      candidates.push_back({.box = box, .score = score, .radians = line.angle * std::numbers::pi_v<float> / 180});
    }
    return candidates;
  }
};

}  // namespace

OwnedDecoder MakeTextRegions(const DecoderSetup& setup) {
  setup.Expect(
      setup.Has(0, {1, 1, -1, -1}) && setup.Extent(0, 2) * setup.input.width == setup.Extent(0, 3) * setup.input.height,
      "[1, 1, height, width], in the proportions of the input");
  return std::make_unique<TextRegions>(setup);
}

}  // namespace MxBase
