// Times one model on each engine, in turns, and prints JSON. Run it on one core.
//   network_benchmark MODEL.onnx PICTURE WIDTH HEIGHT DIVISOR PRECISION ROUNDS [DECODER LEAST_SCORE]
// With a decoder, each engine gets the model as a pipeline would specialize it.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>
#include <opencv2/imgproc.hpp>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Seconds.h"
#include "MxBase/Media/ReadImage.h"
#include "MxBase/Model/Engines/Engines.h"
#include "MxBase/Model/Engines/Native/NativeNetwork.h"
#include "MxBase/Model/Engines/Native/Slot.h"

namespace MxBase {
namespace {

using nlohmann::json;

constexpr int64_t kClasses = 80;  // As in COCO.

struct Request {
  explicit Request(const std::vector<std::string>& words)
      : model(words[0]),
        picture(words[1]),
        size{std::stoi(words[2]), std::stoi(words[3])},
        divisor(std::stof(words[4])),
        precision(words[5]),
        rounds(std::stoi(words[6])),
        decoder(words.size() > 7 ? words[7] : ""),
        leastScore(words.size() > 7 ? std::stof(words[8]) : 0) {}

  std::string model;
  std::string picture;
  Size size;
  float divisor;
  std::string precision;
  int rounds;
  std::string decoder;
  float leastScore;
};

template <typename Work>
double SecondsOf(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return ToSeconds(std::chrono::steady_clock::now() - start);
}

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// The rate of the product kernel on data that stays in the nearest cache, with nothing else to do.
double PeakMultiplyAdds(const Layers::KernelSet& kernels, bool bf16) {
  constexpr int64_t kDepth = 96;
  constexpr int kRepeats = 2000;
  const int64_t channels = kernels.panelVectors * kernels.lanes;
  const Layers::AlignedFloats data(Layers::PackedFloats(kernels, kDepth, channels));
  std::fill_n(data.Data(), data.Size(), 1.0F);
  const Layers::AlignedFloats out(channels);
  const std::vector<int32_t> starts(2 * Layers::kPixelMultiple);
  const Layers::Product product{data.Data(), starts.data(), std::ssize(starts), starts.data(), 1,
                                kDepth,      data.Data(),   channels,           {out.Data()}};
  double least = HUGE_VAL;
  for (int round = 0; round < 20; ++round) {
    least = std::min(least, SecondsOf([&] {
                       for (int i = 0; i < kRepeats; ++i) (bf16 ? kernels.multiplyPairs : kernels.multiply)(product);
                     }));
  }
  return static_cast<double>(kRepeats * product.pixels * kDepth * channels * (bf16 ? 2 : 1)) / least;
}

json Profile(const Native::NativeNetwork& network, const std::string& precision, const Command& command, int rounds) {
  const std::shared_ptr<const Native::Program> program = network.ProgramFor(precision);
  Native::Slot slot(program);
  std::vector<float*> outputs;
  for (const Tensor& output : command.outputs) outputs.push_back(output.Data<float>());
  std::vector<std::vector<double>> times(program->passes.size());
  for (int round = 0; round < rounds; ++round) {
    std::vector<double> seconds(times.size());
    slot.Run({.input = command.inputs[0].Data<float>(),
              .outputs = outputs,
              .leastScore = LeastScoreOf(command),
              .seconds = seconds});
    for (size_t i = 0; i < times.size(); ++i) times[i].push_back(seconds[i]);
  }
  json passes = json::array();
  for (const Native::Pass& pass : program->passes) {
    json layers = json::array();
    for (size_t i = pass.first; i < pass.first + pass.count; ++i) {
      const Native::Step& step = program->steps.list[i];
      const Layers::Layer::Facts& facts = program->layers[i]->About();
      layers.push_back({{"kernel", facts.kernel},
                        {"gated", step.scores.has_value()},
                        {"input", ToString(step.inputs[0].shape)},
                        {"output", ToString(step.output.shape)},
                        {"multiply_adds", facts.multiplyAdds},
                        {"done", facts.multiplyAddsDone}});
    }
    passes.push_back({{"seconds", Median(times[passes.size()])}, {"bands", pass.bands.size()}, {"layers", layers}});
  }
  return {{"peak", PeakMultiplyAdds(program->kernels, precision == "bf16")},
          {"arena_bytes", program->arenaFloats * sizeof(float)},
          {"passes", passes}};
}

Tensor MakeInput(const TensorDesc& desc, const Request& request) {
  Tensor input(desc, Device::Current());
  const std::span values(input.Data<float>(), desc.ElementCount());
  const bool channelsLast = desc.shape[3] == 3;
  const cv::Size size(request.size.width, request.size.height);
  const Image picture = ReadImage(request.picture);
  const Tensor& plane = picture.Planes()[0];
  cv::Mat fitted;
  cv::resize(
      cv::Mat(picture.Desc().size.height, picture.Desc().size.width, CV_8UC3, plane.Data(), plane.ByteStrides()[0]),
      fitted, size);
  for (size_t i = 0, count = 3 * fitted.total(); i < values.size(); ++i) {
    const size_t own = i % count;
    values[i] = fitted.data[channelsLast ? own : own % fitted.total() * 3 + own / fitted.total()] / request.divisor;
  }
  return input;
}

struct Side {
  std::string engine;
  std::unique_ptr<Network> network;
  Command command;
  std::vector<double> seconds;
};

Side Prepare(const std::string& engine, const Request& request) {
  const Size size = request.size;
  const Shape declared = InspectModelFile(request.model).inputs[0].desc.shape;
  const bool channelsLast = declared[3] == 3;
  const auto extent = [&](size_t axis, int given) { return declared[axis] > 0 ? declared[axis] : given; };
  const Shape shape =
      channelsLast ? Shape{size.height, size.width, 3} : Shape{3, extent(2, size.height), extent(3, size.width)};
  Side side{engine, ReadNetwork(engine, {.weights = request.model, .picture = {shape, DataType::Float32}})};
  if (!request.decoder.empty())
    side.network = side.network->Specialize({size, channelsLast, request.decoder, kClasses});
  if (!side.network || side.network->ResolvePrecision(request.precision) != request.precision)
    Fail(ErrorCode::Unsupported, "it cannot run so");
  side.command = {side.network->Compile(request.precision, 1), {MakeInput(side.network->Input(), request)}};
  for (const Port& output : side.network->Outputs()) side.command.outputs.emplace_back(output.desc, Device::Current());
  SetLeastScore(side.command, request.leastScore);
  return side;
}

// The largest difference, as a share of the value or of 1, whichever is larger.
double Gap(const Command& ours, const Command& theirs) {
  double worst = 0;
  for (size_t i = 0; i < ours.outputs.size(); ++i) {
    const std::vector<float> a = ours.outputs[i].ToVector<float>();
    const std::vector<float> b = theirs.outputs[i].ToVector<float>();
    for (size_t k = 0; k < a.size(); ++k) {
      const double gap = std::abs(a[k] - b.at(k)) / std::max(std::abs(b[k]), 1.0F);
      worst = std::isnan(gap) ? HUGE_VAL : std::max(worst, gap);
    }
  }
  return worst;
}

json Measure(const Request& request) {
  json report;
  std::vector<Side> sides;
  for (const std::string& engine : EngineNames()) {
    try {
      sides.push_back(Prepare(engine, request));
    } catch (const Error& error) {
      report[engine]["error"] = error.what();
    }
  }
  // The first run of each turn fills the caches again.

  for (int round = 0; round < request.rounds; ++round) {
    for (Side& side : sides) {
      side.command.kernel->Run(side.command);
      for (int run = 0; run < 3; ++run)
        side.seconds.push_back(SecondsOf([&] { side.command.kernel->Run(side.command); }));
    }
  }
  for (const Side& side : sides) {
    report[side.engine] = {{"name", side.network->Engine()}, {"seconds", Median(side.seconds)}};
    if (request.decoder.empty()) report[side.engine]["gap"] = Gap(side.command, sides.back().command);
    if (const auto* native = dynamic_cast<const Native::NativeNetwork*>(side.network.get()))
      report["profile"] = Profile(*native, request.precision, side.command, request.rounds);
  }
  return report;
}

}  // namespace
}  // namespace MxBase

int main(int count, char** words) try {
  if (count != 8 && count != 10)
    throw std::invalid_argument("see the first lines of NetworkBenchmark.cpp for its usage");
  fmt::print("{}\n", MxBase::Measure(MxBase::Request({words + 1, words + count})).dump());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
