// 1080p I420 to a 416x416 letterboxed BGR float tensor in NCHW order, on one thread.
#include <benchmark/benchmark.h>

#include <opencv2/dnn.hpp>
#include <opencv2/imgproc.hpp>

#include "MxBase/Ops/Color.h"
#include "MxBase/Runtime/StreamLease.h"
#include "MxBase/SingleOp/Plan.h"

namespace MxBase {
namespace {

constexpr ImageDesc kSource{{1920, 1080}, PixelFormat::I420};
constexpr int kSide = 416;
constexpr int kScaledHeight = kSide * kSource.size.height / kSource.size.width;
constexpr int kBorder = 114;
// Several, so that neither side finds its input in a core's own cache.
constexpr size_t kFrameCount = 8;

// Noise: neither side's speed depends on the pixels, and nothing is harder on rounding and clipping.
const std::vector<cv::Mat>& Frames() {
  static const std::vector<cv::Mat> frames = [] {
    std::vector<cv::Mat> made(kFrameCount);
    cv::RNG random(1);
    for (cv::Mat& frame : made) {
      frame.create(kSource.size.height * 3 / 2, kSource.size.width, CV_8UC1);
      random.fill(frame, cv::RNG::UNIFORM, 0, 256);
    }
    return made;
  }();
  return frames;
}

std::vector<Tensor> PlanesOf(const cv::Mat& frame, const Device& device) {
  std::vector<Tensor> planes;
  uint8_t* next = frame.data;
  for (const TensorDesc& plane : kSource.Planes()) {
    planes.push_back(Tensor::Borrow(next, plane, device));
    next += plane.ByteSize();
  }
  return planes;
}

std::vector<OpProblem> Chain() {
  return ResolveChain(kSource.Planes(),
                      {ConvertColorDesc(kSource, PixelFormat::Bgr),
                       OperatorDesc("letterbox", {{"width", kSide}, {"height", kSide}, {"value", kBorder}}),
                       OperatorDesc("convert", {{"to", "float32"}}), OperatorDesc("transpose")});
}

std::vector<float> ResultOf(const Plan& plan, const Device& device, const std::vector<Tensor>& planes) {
  StreamLease stream(device);
  const Tensor output = plan.Launch(*stream, planes).front();
  stream->Synchronize();
  return output.ToVector<float>();
}

double LargestDifferenceFromReference(const Plan& fused, const Device& device) {
  const Plan reference(device, Chain(), {.variant = "reference"});
  double largest = 0;
  for (const cv::Mat& frame : Frames()) {
    const std::vector<Tensor> planes = PlanesOf(frame, device);
    largest =
        std::max(largest, cv::norm(ResultOf(fused, device, planes), ResultOf(reference, device, planes), cv::NORM_INF));
  }
  return largest;
}

void Fused(benchmark::State& state) {
  const Device device = Device::Open("cpu", {.workers = 1});
  const Plan plan(device, Chain());
  static const double difference = LargestDifferenceFromReference(plan, device);
  std::vector<std::vector<Tensor>> frames;
  for (const cv::Mat& frame : Frames()) frames.push_back(PlanesOf(frame, device));
  const std::vector<Tensor> outputs{Tensor(plan.OutputDescs().front(), device)};

  size_t next = 0;
  for ([[maybe_unused]] auto iteration : state) {
    StreamLease stream(device);
    plan.Launch(*stream, frames[next++ % kFrameCount], outputs);
    stream->Synchronize();
  }
  state.counters["max_difference"] = difference;
}
BENCHMARK(Fused)->Unit(benchmark::kMicrosecond);

void OpenCv(benchmark::State& state) {
  constexpr int kTop = (kSide - kScaledHeight) / 2;
  cv::setNumThreads(1);
  const std::vector<cv::Mat>& frames = Frames();
  cv::Mat bgr;
  cv::Mat scaled;
  cv::Mat padded;
  cv::Mat blob;
  const auto preprocess = [&](const cv::Mat& frame) {
    cv::cvtColor(frame, bgr, cv::COLOR_YUV2BGR_I420);
    cv::resize(bgr, scaled, {kSide, kScaledHeight}, 0, 0, cv::INTER_LINEAR);
    cv::copyMakeBorder(scaled, padded, kTop, kSide - kScaledHeight - kTop, 0, 0, cv::BORDER_CONSTANT,
                       cv::Scalar::all(kBorder));
    cv::dnn::blobFromImage(padded, blob);
  };
  preprocess(frames.back());  // Allocates the matrices before the clock starts.

  size_t next = 0;
  for ([[maybe_unused]] auto iteration : state) preprocess(frames[next++ % kFrameCount]);
}
BENCHMARK(OpenCv)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace MxBase

BENCHMARK_MAIN();
