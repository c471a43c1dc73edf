// The cost of launches on a GPU, direct and replayed, and the speed of uploads. Each figure is the median of 9 rounds.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>

#include "MxBase/SingleOp/OpLauncher.h"

namespace MxBase {
namespace {

struct Microseconds {
  double queued;
  double finished;
};

// A round is short enough for CUDA's queue, which blocks the caller when it is full.
Microseconds Time(Stream& stream, int repeats, const std::function<void(int)>& work) {
  using Clock = std::chrono::steady_clock;
  constexpr int kRounds = 9;
  std::vector<double> queued;
  std::vector<double> finished;
  for (int round = -3, count = 0; round < kRounds; ++round) {
    const Clock::time_point start = Clock::now();
    const auto each = [&] { return std::chrono::duration<double, std::micro>(Clock::now() - start).count() / repeats; };
    for (int i = 0; i < repeats; ++i) work(count++);
    const double untilQueued = each();
    stream.Synchronize();
    if (round < 0) continue;
    finished.push_back(each());
    queued.push_back(untilQueued);
  }
  std::ranges::sort(queued);
  std::ranges::sort(finished);
  return {queued[kRounds / 2], finished[kRounds / 2]};
}

void Print(const std::string& what, Microseconds time) {
  std::printf("%-58s%9.2f%11.2f\n", what.c_str(), time.queued, time.finished);
}

void TimeChain(Stream& stream, int length) {
  const TensorDesc desc{{16, 16, 3}};
  const OpLauncher add(OperatorDesc("add", {{"value", 1}}).AddInputTensorDesc(desc.shape, desc.type));
  std::vector<Tensor> inputs(64);
  for (Tensor& input : inputs) input = Tensor(desc, Device::Current(), {.zeroed = true});
  const std::array outputs{Tensor(desc), Tensor(desc)};
  const auto launch = [&](int) {
    for (int i = 0; i < length; ++i) add.Launch(stream, {i == 0 ? inputs[0] : outputs[1 - i % 2]}, {outputs[i % 2]});
  };
  stream.BeginCapture();
  launch(0);
  const CapturedGraph graph = stream.EndCapture();

  const std::string name = std::to_string(length) + " operator(s), ";
  const int repeats = 400 / length;
  Print(name + "direct", Time(stream, repeats, launch));
  Print(name + "replayed", Time(stream, repeats, [&](int) { graph.Replay(stream); }));
  for (const int count : {4, 64}) {
    Print(name + "replayed on " + std::to_string(count) + " inputs in turn",
          Time(stream, repeats, [&](int i) { graph.Replay(stream, {{inputs[0], inputs[i % count]}}); }));
  }
  Print(name + "replayed and awaited", Time(stream, repeats, [&](int) {
          graph.Replay(stream);
          stream.Synchronize();
        }));
}

void TimeUploads(Stream& stream) {
  const Tensor frame({{1620, 1920}});
  std::vector<uint8_t> pageable(frame.Desc().ByteSize(), 1);
  const Tensor pinned(frame.Desc(), Device::Current(), {.memory = MemoryKind::Host, .zeroed = true});
  const Tensor borrowed = Tensor::Borrow(pageable.data(), frame.Desc(), Device::Current());
  Print("upload of a 1080p NV12 frame, pinned", Time(stream, 20, [&](int) { stream.Copy(pinned, frame); }));
  Print("upload of a 1080p NV12 frame, borrowed", Time(stream, 20, [&](int) { stream.Copy(borrowed, frame); }));
}

}  // namespace
}  // namespace MxBase

int main() {
  try {
    const MxBase::DeviceScope scope(MxBase::Device::Open("cuda"));
    MxBase::Stream stream;
    std::printf("%s\n%-58s%9s%11s\n", stream.GetDevice().Description().c_str(), "microseconds", "to queue",
                "to finish");
    for (const int length : {1, 5, 20}) MxBase::TimeChain(stream, length);
    MxBase::TimeUploads(stream);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
