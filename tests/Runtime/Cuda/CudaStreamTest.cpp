#include <cuda_runtime_api.h>

#include <numeric>
#include <tuple>

#include "MxBase/Runtime/Cuda/CudaKernel.h"
#include "MxBase/Runtime/Cuda/CudaStatus.h"
#include "MxBase/Runtime/Cuda/GraphCache.h"
#include "MxBase/Runtime/TensorStorage.h"
#include "tests/Runtime/Cuda/Support.h"

namespace MxBase {
namespace {

using namespace std::chrono_literals;
using Bytes = std::vector<uint8_t>;

// Copies through its workspace.
struct CountedCopy final : CudaKernel {
  size_t WorkspaceBytes() const override { return 64; }
  bool CanBeCaptured() const override { return capturable; }
  void Launch(const Command& command, CUstream_st* stream) const override {
    ++launches;
    if (broken) throw Error(ErrorCode::Model, "it is broken");
    if (waitsForGpu) std::ignore = cudaDeviceSynchronize();
    const auto copy = [&](const Tensor& from, const Tensor& to) {
      CheckCuda(cudaMemcpyAsync(to.Data(), from.Data(), command.inputs[0].Desc().ByteSize(), cudaMemcpyDefault, stream),
                "copy");
    };
    copy(command.inputs[0], command.workspace);
    copy(command.workspace, command.outputs[0]);
  }

  bool capturable = true;
  bool broken = false;
  bool waitsForGpu = false;
  mutable std::atomic<int> launches = 0;
};

std::shared_ptr<const Kernel> AddOneToTheFirstByte() {
  return MakeKernel(
      [](const Command& command) { *command.outputs[0].Data<uint8_t>() = *command.inputs[0].Data<uint8_t>() + 1; });
}

class CudaStreams : public OnGpu {};

TEST_F(CudaStreams, AHostKernelGetsCopiesAndKeepsWhatItDoesNotWrite) {
  Stream stream;
  const Tensor in({{2}});
  const Tensor out({{2, 2}});
  stream.Fill(in, 4);
  stream.Fill(out, 9);
  stream.Submit({AddOneToTheFirstByte(), {in}, {out.Slice(1, 1, 2)}});
  stream.Submit({AddOneToTheFirstByte(), {out}, {out}});
  stream.Copy(out.Reshape({4}).Slice(0, 0, 2), in);
  stream.Synchronize();
  EXPECT_EQ(out.ToVector<uint8_t>(), (Bytes{10, 5, 9, 9}));
  EXPECT_EQ(in.ToVector<uint8_t>(), (Bytes{10, 5}));
  EXPECT_EQ(Device::Current().Statistics(MemoryKind::Host).bytesInUse, 0U);
  EXPECT_ERROR(in.Data(), InvalidArgument, "copy it to host memory");
}

TEST_F(CudaStreams, CopyBetweenEveryKindOfMemory) {
  const TensorDesc desc{{5, 7, 3}};
  Bytes expected(45);
  std::iota(expected.begin(), expected.end(), 1);
  std::array<Bytes, 2> pageable{Bytes(105), Bytes(105)};
  const auto make = [&](int kind, int which) {
    if (kind == 0) return Tensor::Borrow(pageable.at(which).data(), desc, Device::Current());
    if (kind == 1) return Tensor(desc, Device::Default());
    return Tensor(desc, Device::Current(), {.memory = kind == 2 ? MemoryKind::Host : MemoryKind::Device});
  };
  Stream stream;
  for (int pair = 0; pair < 16; ++pair) {
    const Tensor from = make(pair / 4, 0).Slice(1, 1, 4);
    const Tensor to = make(pair % 4, 1);
    from.CopyFromHost(std::as_bytes(std::span(expected)));
    stream.Fill(to, 200);
    stream.Copy(from, to.Slice(1, 4, 7));
    stream.Synchronize();
    EXPECT_EQ(to.Slice(1, 4, 7).ToVector<uint8_t>(), expected) << pair;
    EXPECT_EQ(to.Slice(1, 0, 4).ToVector<uint8_t>(), Bytes(60, 200)) << pair;
  }
}

TEST_F(CudaStreams, AKernelThatCannotLaunchFailsOnlyItsStream) {
  Stream stream;
  const Tensor tensor({{4}}, Device::Current(), {.zeroed = true});
  stream.Submit({std::make_shared<CountedCopy>(), {Tensor({{4}}, Device::Default())}, {tensor}});
  stream.Fill(tensor, 1);
  EXPECT_ERROR(stream.Synchronize(), InvalidArgument, "in host memory");
  EXPECT_EQ(tensor.ToVector<uint8_t>(), Bytes(4));
  EXPECT_ERROR(Tensor({{int64_t{1} << 44}}), OutOfMemory, "cuda:0 has no room");
  stream.ClearFailure();
  stream.Fill(tensor, 1);
  stream.Synchronize();
  EXPECT_EQ(tensor.ToVector<uint8_t>(), Bytes(4, 1));
}

TEST_F(CudaStreams, BuffersReturnThoughNobodyWaits) {
  const Device device = Device::Current();
  Stream(device).Fill(Tensor({{1 << 20}}), 1);
  for (int i = 0; i < 60'000 && device.Statistics().bytesInUse > 0; ++i) std::this_thread::sleep_for(1ms);
  EXPECT_EQ(device.Statistics().bytesInUse, 0U);
}

// A sanitizer makes launches wait for each other, so these cannot run under one.
class CudaOverlap : public OnGpu {};

TEST_F(CudaOverlap, AWaitTimesOutWhileTheGpuWorksAndOtherStreamsGoOn) {
  Stream busy;
  Stream follower;
  Stream bystander;
  const Tensor result({{4}});
  const Tensor other({{4}});
  busy.Fill(result, 0);
  busy.Synchronize();
  const GpuGate gate(busy);
  const size_t before = Device::Current().Statistics().bytesInUse;
  {
    const Tensor temporary({{4}});
    busy.Fill(temporary, 9);
    follower.Wait(busy.Record());
    follower.Copy(temporary, result);
  }
  bystander.Fill(other, 3);
  bystander.Synchronize();
  EXPECT_EQ(other.ToVector<uint8_t>(), Bytes(4, 3));
  EXPECT_ERROR(follower.Synchronize(20ms), Timeout, "it goes on");
  EXPECT_FALSE(busy.Record().Done());
  EXPECT_EQ(Device::Current().Statistics().bytesInUse, before + 512);
  EXPECT_EQ(result.ToVector<uint8_t>(), Bytes(4, 0));
  gate.Open();
  follower.Synchronize(1h);
  EXPECT_EQ(result.ToVector<uint8_t>(), Bytes(4, 9));
}

class CudaGraphs : public OnGpu {};

TEST_F(CudaGraphs, ReplayWithoutLaunchingAgainUntilTheTensorsMove) {
  const auto copy = std::make_shared<CountedCopy>();
  const Tensor in({{4}});
  const Tensor out({{4}});
  Stream stream;
  stream.BeginCapture();
  {
    const Tensor between = TensorInternals::Deferred({{4}}, Device::Current());
    stream.Submit({copy, {in}, {between}});
    stream.Submit({copy, {between}, {out}});
  }
  const CapturedGraph graph = stream.EndCapture();

  // Nothing waits in between, so a graph is updated while its earlier launch is still queued.
  const auto replayOn = [&](const std::vector<Tensor>& outputs, int first) {
    for (int value = first; const Tensor& output : outputs) {
      stream.Fill(in, value++);
      graph.Replay(stream, {{out, output}});
    }
    stream.Synchronize();
    for (int value = first; const Tensor& output : outputs) EXPECT_EQ(output.ToVector<uint8_t>(), Bytes(4, value++));
  };
  std::vector outputs{out, Tensor({{4}})};
  for (int round = 0; round < 5; ++round) replayOn(outputs, round);
  EXPECT_EQ(copy->launches, 2 * 2);
  while (outputs.size() < 3 * GraphCache::kPlacements) outputs.emplace_back(out.Desc());
  replayOn(outputs, 100);
  EXPECT_EQ(copy->launches, 2 * std::ssize(outputs));
}

TEST_F(CudaGraphs, AreSplitAroundWhatCannotBeRecorded) {
  const auto recorded = std::make_shared<CountedCopy>();
  const auto direct = std::make_shared<CountedCopy>();
  direct->capturable = false;
  const Tensor a({{1}}, Device::Current(), {.zeroed = true});
  const Tensor b({{1}});
  Stream stream;
  stream.BeginCapture();
  for (const std::shared_ptr<const Kernel>& divider : {AddOneToTheFirstByte(), std::shared_ptr<const Kernel>(direct)}) {
    stream.Submit({recorded, {a}, {b}});
    stream.Submit({recorded, {b}, {a}});
    stream.Submit({divider, {a}, {a}});
  }
  const CapturedGraph graph = stream.EndCapture();
  for (int i = 0; i < 10; ++i) graph.Replay(stream);
  stream.Synchronize();
  EXPECT_EQ(a.ToVector<uint8_t>(), Bytes{10});
  EXPECT_EQ(recorded->launches, 4);
  EXPECT_EQ(direct->launches, 10);

  stream.BeginCapture();
  graph.Replay(stream);
  stream.EndCapture().Replay(stream);
  stream.Synchronize();
  EXPECT_EQ(a.ToVector<uint8_t>(), Bytes{11});
}

TEST_F(CudaGraphs, RecoverFromAKernelThatThrowsWhileItIsRecorded) {
  const auto copy = std::make_shared<CountedCopy>();
  const Tensor a({{1}});
  const Tensor b({{1}});
  Stream stream;
  stream.BeginCapture();
  stream.Fill(a, 6);
  stream.Submit({copy, {a}, {b}});
  const CapturedGraph graph = stream.EndCapture();
  copy->broken = true;
  graph.Replay(stream);
  EXPECT_ERROR(stream.Synchronize(), Model, "it is broken");
  stream.ClearFailure();
  copy->broken = false;
  graph.Replay(stream);
  stream.Synchronize();
  EXPECT_EQ(b.ToVector<uint8_t>(), Bytes{6});
}

TEST_F(CudaGraphs, LaunchDirectlyDuringAPauseAndAfterASpoiledRecording) {
  const auto copy = std::make_shared<CountedCopy>();
  const Tensor in({{1}});
  const Tensor between({{1}});
  const Tensor out({{1}});
  Stream stream;
  stream.BeginCapture();
  stream.Submit({copy, {in}, {between}});
  stream.Submit({copy, {between}, {out}});
  const CapturedGraph graph = stream.EndCapture();
  const auto launchesOfReplay = [&](uint8_t value) {
    stream.Fill(in, value);
    graph.Replay(stream);
    stream.Synchronize();
    EXPECT_EQ(out.ToVector<uint8_t>(), Bytes{value});
    return copy->launches.exchange(0);
  };
  copy->waitsForGpu = true;
  {
    const RecordingPause pause;
    EXPECT_EQ(launchesOfReplay(1), 2);
  }
  EXPECT_GT(launchesOfReplay(2), 2);
  copy->waitsForGpu = false;
  EXPECT_EQ(launchesOfReplay(3), 2);
  EXPECT_EQ(launchesOfReplay(4), 0);
}

class CudaFaultDeathTest : public OnGpu {};

TEST_F(CudaFaultDeathTest, EveryLaterWaitThrowsAndNoneHangs) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto faults = [] {
    Stream stream;
    KernelModule::FromFile(TestModulePath("gpu.fatbin")).Find("fault").Launch(stream, {}, {}, {}, {.blocks = 1});
    const Event after = stream.Record();
    const auto throws = [](const std::function<void()>& wait) {
      return static_cast<bool>(ThrowsError(wait, ErrorCode::Internal, "CUDA cannot"));
    };
    const bool first = throws([&] { after.Synchronize(1h); }) && throws([&] { stream.Synchronize(); });
    stream.ClearFailure();
    return first && throws([&] { stream.Synchronize(); });
  };
  EXPECT_EXIT(std::exit(faults() ? 0 : 1), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace MxBase
