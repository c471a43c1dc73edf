// The cost of a launch, and a fused chain of five element-wise operators against five OpenCV calls.
#include <benchmark/benchmark.h>

#include <opencv2/imgproc.hpp>

#include "MxBase/Ops/OpenCv/Mat.h"
#include "MxBase/Runtime/StreamLease.h"
#include "MxBase/SingleOp/FusionScope.h"
#include "MxBase/SingleOp/OpLauncher.h"

namespace MxBase {
namespace {

constexpr int kLaunches = 1000;

OpLauncher Prepare(const char* op, const Params& attributes, const TensorDesc& input) {
  return OpLauncher(OperatorDesc(op, attributes).AddInputTensorDesc(input.shape, input.type));
}

// On an ordinary stream, whose worker runs the launches meanwhile. The wait for it is not timed.
void Enqueue(benchmark::State& state, bool replayed) {
  const Tensor input({{16, 16, 3}}, Device::Current(), {.zeroed = true});
  const Tensor output(input.Desc());
  const OpLauncher add = Prepare("add", {{"value", 1}}, input.Desc());
  Stream stream;
  stream.BeginCapture();
  add.Launch(stream, {input}, {output});
  const CapturedGraph graph = stream.EndCapture();
  while (state.KeepRunningBatch(kLaunches)) {
    for (int i = 0; i < kLaunches; ++i) replayed ? graph.Replay(stream) : void(add.Launch(stream, {input}, {output}));
    state.PauseTiming();
    stream.Synchronize();
    state.ResumeTiming();
  }
}

Tensor Picture(DataType type) {
  KeepOpenCvSingleThreaded();
  Tensor picture({{1080, 1920, 3}, type});
  cv::randu(MatOf(picture), 0, 256);
  return picture;
}

// With one buffer it works in place, which is OpenCV at its best. With five, each call has its own output, as unfused
// operators do. Either way they are allocated once.
const cv::Mat& RunInOpenCv(const cv::Mat& input, std::vector<cv::Mat>& buffers) {
  const auto step = [&](size_t i) -> cv::Mat& { return buffers[i % buffers.size()]; };
  cv::subtract(input, cv::Scalar::all(16), step(0));
  step(0).convertTo(step(1), -1, 1.25);
  cv::absdiff(step(1), cv::Scalar::all(100), step(2));
  cv::max(step(2), 20, step(3));
  cv::threshold(step(3), step(4), 120, 0, cv::THRESH_TRUNC);
  return step(4);
}

void ChainInOpenCv(benchmark::State& state, DataType type, size_t bufferCount) {
  const Tensor input = Picture(type);
  std::vector<cv::Mat> buffers(bufferCount);
  RunInOpenCv(MatOf(input), buffers);
  for (auto _ : state) RunInOpenCv(MatOf(input), buffers);
}

// Fusing is timed too: the scope is opened anew each time.
void ChainFused(benchmark::State& state, DataType type) {
  const Tensor input = Picture(type);
  const Tensor output(input.Desc());
  const std::array chain{Prepare("subtract", {{"value", 16}}, input.Desc()),
                         Prepare("multiply", {{"value", 1.25}}, input.Desc()),
                         Prepare("absdiff", {{"value", 100}}, input.Desc()),
                         Prepare("max", {{"value", 20}}, input.Desc()), Prepare("min", {{"value", 120}}, input.Desc())};
  StreamLease stream(Device::Current());
  for (auto _ : state) {
    FusionScope scope(*stream);
    std::vector<Tensor> tensors{input};
    for (const OpLauncher& op : chain)
      tensors = op.Launch(*stream, tensors, &op == &chain.back() ? std::vector{output} : std::vector<Tensor>());
    scope.End();
    stream->Synchronize();
  }
  std::vector<cv::Mat> buffers(1);
  state.counters["max_difference"] = cv::norm(RunInOpenCv(MatOf(input), buffers), MatOf(output), cv::NORM_INF);
}

BENCHMARK_CAPTURE(Enqueue, direct, false)->UseRealTime();
BENCHMARK_CAPTURE(Enqueue, replayed, true)->UseRealTime();
BENCHMARK_CAPTURE(ChainInOpenCv, uint8, DataType::UInt8, 5);
BENCHMARK_CAPTURE(ChainInOpenCv, uint8_in_place, DataType::UInt8, 1);
BENCHMARK_CAPTURE(ChainFused, uint8, DataType::UInt8);
BENCHMARK_CAPTURE(ChainInOpenCv, float32, DataType::Float32, 5);
BENCHMARK_CAPTURE(ChainInOpenCv, float32_in_place, DataType::Float32, 1);
BENCHMARK_CAPTURE(ChainFused, float32, DataType::Float32);

}  // namespace
}  // namespace MxBase

BENCHMARK_MAIN();
