// A batch of 1080p NV12 frames on a GPU to letterboxed, normalized float NCHW. gpu_preprocess.py runs it and compares.
#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>

#include "MxBase/Core/Error.h"
#include "MxBase/Ops/Color.h"
#include "MxBase/Runtime/TensorStorage.h"
#include "MxBase/SingleOp/OpLauncher.h"
#include "MxBase/SingleOp/Plan.h"

namespace MxBase {
namespace {

constexpr ImageDesc kSource{{1920, 1080}, PixelFormat::Nv12, ColorMatrix::Bt709};
constexpr int kRounds = 9;
constexpr int kRunsEachRound = 20;

// The planes of each frame in turn, each in memory of its own as a decoder leaves them.
std::vector<Tensor> UploadFrames(const char* path, const Device& device) {
  std::ifstream file(path, std::ios::binary);
  std::vector<Tensor> planes;
  do {
    for (const TensorDesc& plane : kSource.Planes()) {
      std::vector<char> bytes(plane.ByteSize());
      if (!file.read(bytes.data(), std::ssize(bytes)))
        throw Error(ErrorCode::InvalidArgument, std::string(path) + " does not hold whole 1080p NV12 frames");
      planes.emplace_back(plane, device).CopyFromHost(std::as_bytes(std::span(bytes)));
    }
  } while (file.peek() != EOF);
  return planes;
}

Plan PlanBatch(const Device& device, const std::vector<Tensor>& planes, int side) {
  const std::vector<OpProblem> chain = ResolveChain(
      kSource.Planes(),
      {ConvertColorDesc(kSource, PixelFormat::Rgb),
       OperatorDesc("letterbox", {{"width", side}, {"height", side}, {"value", 114}}),
       OperatorDesc("normalize",
                    {{"divide_by", 255}, {"mean", {0.485, 0.456, 0.406}}, {"std", {0.229, 0.224, 0.225}}})});
  OperatorDesc toPlanes("transpose");
  const OpLauncher transpose(toPlanes.AddInputTensorDesc({side, side, 3}, DataType::Float32), device);
  std::vector<TensorDesc> descs;
  for (const Tensor& plane : planes) descs.push_back(plane.Desc());
  return {device, descs, [&](Stream& stream, std::vector<Tensor> inputs) {
            const int64_t frames = std::ssize(inputs) / 2;
            const Tensor batch = TensorInternals::Deferred({{frames, 3, side, side}, DataType::Float32}, device);
            for (int64_t i = 0; i < frames; ++i) {
              transpose.Launch(stream, LaunchChain(chain, stream, {inputs[2 * i], inputs[2 * i + 1]}),
                               {batch.Slice(0, i, i + 1).Reshape({3, side, side})});
            }
            return std::vector{batch};
          }};
}

void Run(const char* framesPath, int side, const char* resultPath) {
  const Device device = Device::Open("cuda");
  const std::vector<Tensor> planes = UploadFrames(framesPath, device);
  const Plan plan = PlanBatch(device, planes, side);
  const Tensor batch(plan.OutputDescs()[0], device);
  Stream stream(device);
  std::vector<double> seconds;
  for (int round = -1; round < kRounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int run = 0; run < kRunsEachRound; ++run) plan.Launch(stream, planes, {batch});
    stream.Synchronize();
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    if (round >= 0) seconds.push_back(took.count() / kRunsEachRound);
  }
  std::ranges::sort(seconds);
  std::cout << seconds[kRounds / 2] << '\n';
  for (const std::string& line : plan.Report()) std::cout << line << '\n';

  const std::vector<float> values = batch.ToVector<float>();
  std::ofstream result(resultPath, std::ios::binary);
  result.write(reinterpret_cast<const char*>(values.data()), static_cast<std::streamsize>(batch.Desc().ByteSize()));
  if (!result.flush()) throw Error(ErrorCode::InvalidArgument, std::string("cannot write ") + resultPath);
}

}  // namespace
}  // namespace MxBase

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: gpu_preprocess_benchmark FRAMES.nv12 SIDE RESULT.f32\n";
    return 2;
  }
  try {
    MxBase::Run(argv[1], std::stoi(argv[2]), argv[3]);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
