// Every operator case that has a peer in OpenCV, at 1080p on one thread. Prints a line for each: the operator, the
// type, our seconds, OpenCV's seconds, the variant and the case, with tabs between them.
//
// Usage: operator_benchmark [ROUNDS [OPERATOR]...]
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <iostream>

#include "MxBase/Runtime/StreamLease.h"
#include "MxBase/SingleOp/OpLauncher.h"
#include "tests/Ops/Cases/Cases.h"

namespace MxBase {
namespace {

constexpr double kSecondsPerRound = 0.02;

// The second of two calls, so that neither side meets the caches as the other left them.
template <typename Function>
double SecondsOf(const Function& function) {
  function();
  const auto start = std::chrono::steady_clock::now();
  function();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void Measure(const OpCase& use, const Device& device, int rounds) {
  std::mt19937 random(1);
  std::vector<Tensor> inputs;
  for (const Tensor& data : use.MakeInputs(random)) {
    inputs.emplace_back(data.Desc(), device).CopyFromHost({data.Data(), data.Desc().ByteSize()});
  }
  const OpLauncher launcher(use.Desc(), device);
  std::vector<Tensor> outputs;
  for (const TensorDesc& desc : launcher.OutputDescs()) outputs.emplace_back(desc, device);
  const std::vector<cv::Mat> in = MatsOf(inputs);
  std::vector<cv::Mat> out(outputs.size());

  const auto runOurs = [&] {
    StreamLease stream(device);
    launcher.Launch(*stream, inputs, outputs);
    stream->Synchronize();
  };
  const auto runTheirs = [&] { use.openCv(in, out); };
  runTheirs();  // Allocates its outputs.
  // Which pages a buffer got decides how much of it stays in the cache, so both sides write the same ones if they can.
  for (size_t i = 0; i < std::min(out.size(), outputs.size()); ++i) {
    if (out[i].total() * out[i].elemSize() != outputs[i].Desc().ByteSize() || out[i].u == nullptr) continue;
    out[i] = cv::Mat(out[i].dims, out[i].size.p, out[i].type(), outputs[i].Data());
  }

  std::vector<double> ours;
  std::vector<double> theirs;
  for (double spent = 0; std::ssize(ours) < rounds || spent < rounds * kSecondsPerRound;) {
    spent += ours.emplace_back(SecondsOf(runOurs));
    spent += theirs.emplace_back(SecondsOf(runTheirs));
  }
  std::cout << use.op << '\t' << ToString(use.inputs.front().type) << '\t' << Median(ours) << '\t' << Median(theirs)
            << '\t' << launcher.Variant() << '\t' << use.Label() << '\n';
}

}  // namespace
}  // namespace MxBase

int main(int argc, char** argv) try {
  const int rounds = argc > 1 ? std::max(1, std::stoi(argv[1])) : 3;
  const std::vector<std::string> names(argv + std::min(argc, 2), argv + argc);
  cv::setNumThreads(1);
  const auto device = MxBase::Device::Open("cpu", {.workers = 1});
  for (const MxBase::OpCase& use : MxBase::AllCases({1920, 1080})) {
    if (use.openCv && (names.empty() || std::ranges::count(names, use.op) > 0)) MxBase::Measure(use, device, rounds);
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
