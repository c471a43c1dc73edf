#include <gtest/gtest.h>

#include <future>

#include "MxBase/Runtime/Cpu/Nodes.h"
#include "MxBase/Runtime/Stream.h"
#include "MxBase/SingleOp/OpLauncher.h"
#include "tests/Core/ExpectError.h"
#include "tests/Runtime/EachDevice.h"
#include "tests/Support/Scratch.h"

namespace MxBase {
namespace {

using Bytes = std::vector<uint8_t>;

Tensor Holding(const Bytes& bytes, const Device& device = Device::Current()) {
  Tensor tensor({{std::ssize(bytes)}}, device);
  tensor.CopyFromHost(std::as_bytes(std::span(bytes)));
  return tensor;
}

MXBASE_TEST_ON_EACH_DEVICE(Captures);

TEST_P(Captures, RecordsWithoutRunningAndReplaysOnNewBuffers) {
  Stream stream;
  const Tensor in = Holding({1, 2, 3, 4});
  const Tensor out = Holding({0, 0, 0, 0});
  int calls = 0;
  stream.BeginCapture();
  EXPECT_EQ(stream.GetCaptureStatus(), CaptureStatus::Active);
  stream.Copy(in.Slice(0, 2, 4), out.Slice(0, 0, 2));
  stream.Fill(out.Slice(0, 3, 4), 9);
  stream.Call([&] { ++calls; });
  const CapturedGraph graph = stream.EndCapture();
  stream.Synchronize();
  EXPECT_EQ(graph.CommandCount(), 3U);
  EXPECT_EQ(calls, 0);

  const Tensor other = Holding({7, 7, 7, 7, 7, 7});
  graph.Replay(stream, {{in, Holding({5, 6, 7, 8})}, {out, other.Slice(0, 1, 5)}});
  graph.Replay(stream);
  stream.Synchronize();
  EXPECT_EQ(other.ToVector<uint8_t>(), (Bytes{7, 7, 8, 7, 9, 7}));
  EXPECT_EQ(out.ToVector<uint8_t>(), (Bytes{3, 4, 0, 9}));
  EXPECT_EQ(calls, 2);

  EXPECT_ERROR(graph.Replay(stream, {{in, other}}), InvalidArgument, "uint8[6] cannot stand in for uint8[4]");
  EXPECT_ERROR(graph.Replay(stream, {{other, other}}), InvalidArgument, "does not use");
  EXPECT_ERROR(graph.Replay(stream, {{out.Slice(0, 1, 3), in.Slice(0, 0, 2)}}), InvalidArgument, "overlaps");
  Stream elsewhere(Device::Open("cpu"));
  EXPECT_ERROR(graph.Replay(elsewhere), InvalidArgument, "another device");
}

TEST_P(Captures, ReplaysAtOnceHaveTheirOwnIntermediates) {
  const OpLauncher flip(OperatorDesc("flip").AddInputTensorDesc({64, 64, 1}, DataType::UInt8));
  const Tensor in(flip.OutputDescs()[0]);
  const Tensor out(in.Desc());
  Stream stream;
  stream.BeginCapture();
  flip.Launch(stream, flip.Launch(stream, {in}), {out});
  const CapturedGraph graph = stream.EndCapture();
  const auto replay = [&](uint8_t value) {
    const DeviceScope scope(stream.GetDevice());
    Stream own;
    const Tensor mine(in.Desc());
    const Tensor result(in.Desc());
    own.Fill(mine, value);
    for (int round = 0; round < 300; ++round) {
      graph.Replay(own, {{in, mine}, {out, result}});
      own.Synchronize();
      if (result.ToVector<uint8_t>() != Bytes(4096, value)) return false;
    }
    return true;
  };
  auto other = std::async(std::launch::async, replay, 1);
  EXPECT_TRUE(replay(2));
  EXPECT_TRUE(other.get());
}

TEST_P(Captures, OtherStreamsJoinThroughEventsAndMustJoinBack) {
  Stream first;
  Stream second;
  const Tensor a = Holding({0});
  const Tensor b = Holding({0});
  for (const bool joinsBack : {false, true}) {
    first.BeginCapture();
    first.Fill(a, 5);
    second.Wait(first.Record());
    EXPECT_EQ(second.GetCaptureStatus(), CaptureStatus::Active);
    second.Copy(a, b);
    if (joinsBack) {
      first.Wait(second.Record());
      first.EndCapture().Replay(second);
    } else {
      EXPECT_ERROR(first.EndCapture(), Capture, "has not waited");
    }
    second.Synchronize();
    EXPECT_EQ(b.ToVector<uint8_t>()[0], joinsBack ? 5 : 0);
  }
}

TEST_P(Captures, OneThatFailsLetsGoOfAStreamThatOnlyItsCommandsHold) {
  Stream first;
  first.BeginCapture();
  {
    Stream second;
    second.Wait(first.Record());
    second.Call([second] {});
  }
  EXPECT_ERROR(first.EndCapture(), Capture, "has not waited");
}

TEST_P(Captures, WhatCannotBeCapturedInvalidatesItUntilItEnds) {
  Stream stream;
  Stream other;
  const Tensor tensor = Holding({1});
  const Event before = other.Record();
  const std::vector<std::function<void()>> offenses{[&] { stream.Synchronize(); },
                                                    [&] { stream.Record().Done(); },
                                                    [&] { stream.Wait(before); },
                                                    [&] { tensor.ToVector<uint8_t>(); },
                                                    [&] { Tensor(tensor.Desc(), Device::Current(), {.zeroed = true}); },
                                                    [&] {
                                                      Stream second;
                                                      second.BeginCapture();
                                                      stream.Wait(second.Record());
                                                    },
                                                    [&] {
                                                      other.Wait(stream.Record());
                                                      other.EndCapture();
                                                    }};
  for (const auto& offense : offenses) {
    stream.BeginCapture();
    EXPECT_ERROR(stream.BeginCapture(), Capture, "already");
    EXPECT_ERROR(offense(), Capture, "captur");
    EXPECT_EQ(stream.GetCaptureStatus(), CaptureStatus::Invalidated);
    EXPECT_ERROR(stream.Fill(tensor, 2), Capture, "invalidated");
    EXPECT_ERROR(stream.EndCapture(), Capture, "invalidated");
    EXPECT_EQ(stream.GetCaptureStatus(), CaptureStatus::None);
    stream.Synchronize();
  }
  EXPECT_ERROR(stream.EndCapture(), Capture, "not capturing");
}

TEST_P(Captures, ModesStopUnsafeCallsAsCudaDoes) {
  using enum CaptureMode;
  struct Row {
    CaptureMode capture;
    CaptureMode thread;
    bool stopsOwn;
    bool stopsOthers;
  };
  const Tensor tensor = Holding({1});
  for (const Row& row : {Row{Global, Global, true, true},
                         {Global, ThreadLocal, true, false},
                         {Global, Relaxed, false, false},
                         {ThreadLocal, Global, true, false},
                         {ThreadLocal, ThreadLocal, true, false},
                         {ThreadLocal, Relaxed, false, false},
                         {Relaxed, Global, false, false},
                         {Relaxed, ThreadLocal, false, false}}) {
    for (const bool own : {true, false}) {
      Stream stream;
      stream.BeginCapture(row.capture);
      const auto isStopped = [&] {
        const CaptureModeGuard guard(row.thread);
        {
          const CaptureModeGuard inner(row.thread == Relaxed ? Global : Relaxed);
        }
        return static_cast<bool>(ThrowsError([&] { tensor.ToVector<uint8_t>(); }, ErrorCode::Capture, "not allowed"));
      };
      const bool stopped = std::async(own ? std::launch::deferred : std::launch::async, isStopped).get();
      EXPECT_EQ(stopped, own ? row.stopsOwn : row.stopsOthers);
      EXPECT_EQ(stream.GetCaptureStatus(), stopped ? CaptureStatus::Invalidated : CaptureStatus::Active);
    }
  }
}

TEST_P(Captures, OnlyARelaxedOneMayEndOnAnotherThread) {
  Stream stream;
  const auto endElsewhere = [&] { return std::async(std::launch::async, [&] { return stream.EndCapture(); }).get(); };
  stream.BeginCapture(CaptureMode::ThreadLocal);
  EXPECT_ERROR(endElsewhere(), Capture, "thread that began it");
  stream.BeginCapture(CaptureMode::Relaxed);
  EXPECT_EQ(endElsewhere().CommandCount(), 0U);
}

TEST(CheckingDevice, ShowsAMissingCopyOrWait) {
  const Device device = Device::Open("cpu", {.checking = true});
  const Tensor tensor({{2}}, device);
  const Tensor copy({{2}}, device, {.memory = MemoryKind::Host});
  EXPECT_ERROR(tensor.Data(), InvalidArgument, "copy it to host memory");

  Stream writer(device);
  Stream reader(device);
  writer.Fill(tensor, 7);
  const Event written = writer.Record();
  reader.Copy(tensor, copy);
  reader.Synchronize();
  EXPECT_EQ(*copy.Data<uint8_t>(), 0xFF) << "nothing has waited for the writer";
  reader.Wait(written);
  reader.Copy(tensor, copy);
  EXPECT_EQ(*copy.Data<uint8_t>(), 0xFF) << "nothing has waited for the reader";
  reader.Synchronize();
  EXPECT_EQ(*copy.Data<uint8_t>(), 7);

  reader.Call([&] { tensor.Data(); });
  EXPECT_ERROR(reader.Synchronize(), InvalidArgument, "copy it to host memory");
}

TEST(VisibleDevices, MapTheUsersNumbersToTheMachines) {
  const Scratch scratch;
  for (const char* core :
       {"node0/cpu0", "node0/cpu1", "node10/cpu4", "node2/cpu2", "node2/cpu3", "node3/cpu9", "online"})
    scratch.Write(core, "");
  const std::vector<CpuNode> nodes = ReadCpuNodes(".", {0, 1, 3, 4});
  ASSERT_EQ(nodes.size(), 3U);
  const std::vector<CpuNode> chosen = ChooseCpuNodes(nodes, "10, 2");
  ASSERT_EQ(chosen.size(), 2U);
  EXPECT_EQ(chosen[0].cores, std::vector{4});
  EXPECT_EQ(chosen[1].cores, std::vector{3});
  EXPECT_ERROR(ChooseCpuNodes(nodes, "3"), NotFound, "may use are: 0, 2, 10");
  EXPECT_ERROR(ChooseCpuNodes(nodes, "0,0"), InvalidArgument, "twice");
  EXPECT_EQ(ReadCpuNodes("absent", {5}).at(0).cores, std::vector{5});
}

}  // namespace
}  // namespace MxBase
