#include "MxBase/Runtime/Stream.h"

#include <gmock/gmock.h>

#include <cmath>
#include <future>
#include <numeric>
#include <thread>

#include "MxBase/Runtime/StreamLease.h"
#include "tests/Core/ExpectError.h"
#include "tests/Runtime/EachDevice.h"

namespace MxBase {
namespace {

using namespace std::chrono_literals;
using Bytes = std::vector<uint8_t>;

Device OpenWith(int workers) {
  return Device::Open(Device::Current().Name(), {.workers = workers});
}

void Break() {
  throw Error(ErrorCode::Model, "the first failure");
}

// Holds up a stream, and the worker that drains it, until it is opened or destroyed.
class Gate {
 public:
  explicit Gate(Stream& stream) {
    stream.Call([opened = opened_.get_future().share()] { opened.wait(); });
  }

  void Open() { opened_.set_value(); }

 private:
  std::promise<void> opened_;
};

MXBASE_TEST_ON_EACH_DEVICE(Streams);

TEST_P(Streams, RunsCommandsInOrderOnManyWorkers) {
  Stream stream(OpenWith(4));
  std::vector<int> expected(1000);
  std::iota(expected.begin(), expected.end(), 0);
  std::vector<int> order;
  for (const int i : expected) stream.Call([&order, i] { order.push_back(i); });
  stream.Synchronize();
  EXPECT_EQ(order, expected);
}

TEST_P(Streams, StartsWorkThatNobodyWaitsFor) {
  std::promise<std::thread::id> ranOn;
  Stream stream(OpenWith(1));
  stream.Call([&] { ranOn.set_value(std::this_thread::get_id()); });
  EXPECT_NE(ranOn.get_future().get(), std::this_thread::get_id());
}

TEST_P(Streams, CopiesAndFillsViews) {
  Stream stream;
  const Tensor target({{2, 4}});
  const Tensor staging({{2, 2}}, stream.GetDevice(), {.memory = MemoryKind::Host});
  stream.Fill(target, 1);
  stream.Fill(staging, 2);
  stream.Copy(staging, target.Slice(1, 1, 3));
  stream.Fill(target.Slice(1, 3, 4), 3);
  stream.Fill(target.Slice(1, 0, 0), 4);
  stream.Synchronize();
  EXPECT_EQ(target.ToVector<uint8_t>(), (Bytes{1, 2, 2, 3, 1, 2, 2, 3}));
  EXPECT_ERROR(stream.Copy(staging, target), InvalidArgument, "uint8[2,2], but the destination is uint8[2,4]");
}

TEST_P(Streams, FillRoundsAndSaturates) {
  Stream stream;
  const Tensor bytes({{5}});
  int64_t next = 0;
  for (const double value : {-3.0, 2.5, 3.5, 300.0, std::nan("")}) {
    stream.Fill(bytes.Slice(0, next, next + 1), value);
    ++next;
  }
  const Tensor scalar({{}, DataType::Int64});
  stream.Fill(scalar, 1e30);
  const Tensor halves({{2}, DataType::Float16});
  stream.Fill(halves, 1);
  stream.Synchronize();
  EXPECT_EQ(bytes.ToVector<uint8_t>(), (Bytes{0, 2, 4, 255, 0}));
  EXPECT_EQ(scalar.ToVector<int64_t>()[0], INT64_MAX);
  EXPECT_EQ(halves.ToVector<uint16_t>(), std::vector<uint16_t>(2, 0x3C00));
}

TEST_P(Streams, WaitingForAnEventDoesNotTakeUpTheOnlyWorker) {
  Stream producer(OpenWith(1));
  const Device device = OpenWith(1);
  Stream consumer(device);
  Stream bystander(device);
  std::string order;
  Gate gate(producer);
  producer.Call([&] { order += "produced "; });
  consumer.Wait(producer.Record());
  consumer.Call([&] { order += "consumed"; });
  const Event consumed = consumer.Record();
  bystander.Call([&] { order += "passed "; });
  bystander.Record().Synchronize();
  EXPECT_FALSE(consumed.Done());
  gate.Open();
  consumed.Synchronize();
  EXPECT_EQ(order, "passed produced consumed");
}

TEST_P(Streams, TwoStreamsTakeTurnsThroughEvents) {
  for (const int workers : {1, 4}) {
    const Device device = OpenWith(workers);
    std::array streams{Stream(device), Stream(device)};
    std::string order;
    std::string expected;
    for (size_t turn = 0; turn < 400; ++turn) {
      const char name = "ab"[turn % 2];
      streams[turn % 2].Call([&order, name] { order += name; });
      streams[1 - turn % 2].Wait(streams[turn % 2].Record());
      expected += name;
    }
    streams[0].Synchronize();
    EXPECT_EQ(order, expected);
  }
}

TEST_P(Streams, TheFirstFailureSticksUntilItIsCleared) {
  Stream stream;
  int runs = 0;
  const Event before = stream.Record();
  stream.Call(&Break);
  stream.Call([] { throw Error(ErrorCode::Io, "a later failure"); });
  stream.Call([&] { ++runs; });
  const Event after = stream.Record();
  EXPECT_ERROR(stream.Synchronize(), Model, "the first failure");
  EXPECT_ERROR(stream.Synchronize(1h), Model, "the first failure");
  EXPECT_NO_THROW(before.Synchronize());
  EXPECT_EQ(runs, 0);

  stream.ClearFailure();
  stream.Call([&] { ++runs; });
  stream.Synchronize();
  EXPECT_EQ(runs, 1);
  EXPECT_ERROR(after.Synchronize(), Model, "the first failure");
}

TEST_P(Streams, AFailureTravelsThroughEventsAndNoFurther) {
  const Device device = OpenWith(1);
  Stream first(device);
  Stream second(device);
  Stream third(device);
  Stream apart(device);
  apart.Wait(first.Record());
  first.Call(&Break);
  second.Wait(first.Record());
  third.Wait(second.Record());
  third.Call([] { ADD_FAILURE() << "this ran after a failure"; });
  EXPECT_ERROR(third.Synchronize(), Model, "the first failure");
  EXPECT_NO_THROW(apart.Synchronize());
}

TEST_P(Streams, ForeignExceptionsBecomeErrors) {
  Stream stream;
  stream.Call([] { throw std::out_of_range("too far"); });
  EXPECT_ERROR(stream.Synchronize(), Internal, "too far");
}

TEST_P(Streams, AWaitThatTimesOutCancelsAndFreesNothing) {
  const Device device = OpenWith(1);
  Stream stream(device);
  const Tensor result({{4}}, device, {.zeroed = true});
  Gate gate(stream);
  {
    const Tensor temporary({{4}}, device);
    stream.Fill(temporary, 9);
    stream.Copy(temporary, result);
  }
  EXPECT_ERROR(stream.Synchronize(1ms), Timeout, "within 0.001 s");
  EXPECT_EQ(device.Statistics().bytesInUse, 1024U);
  gate.Open();
  stream.Synchronize(std::chrono::nanoseconds::max());
  EXPECT_EQ(result.ToVector<uint8_t>(), Bytes(4, 9));
  EXPECT_EQ(device.Statistics().bytesInUse, 512U);
}

TEST_P(Streams, SkippedCommandsGiveTheirBuffersBack) {
  const Device device = OpenWith(1);
  Stream stream(device);
  stream.Call(&Break);
  stream.Fill(Tensor({{4}}, device), 1);
  EXPECT_ERROR(stream.Synchronize(), Model, "the first failure");
  EXPECT_EQ(device.Statistics().bytesInUse, 0U);
}

TEST_P(Streams, WorkFinishesAfterEveryHandleToItsDeviceHasGone) {
  Stream other(OpenWith(1));
  Bytes result(4);
  std::optional<Event> done;
  Gate gate(other);
  {
    const Device device = OpenWith(2);
    Stream stream(device);
    stream.Wait(other.Record());
    // The fill holds the device's last owner, so one of its own workers destroys it.
    stream.Fill(Tensor::Borrow(result.data(), {{4}}, device), 5);
    stream.Call([&] { ++result[0]; });
    done = stream.Record();
  }
  gate.Open();
  done->Synchronize();
  EXPECT_EQ(result, (Bytes{6, 5, 5, 5}));
}

TEST_P(Streams, WorkFinishesAfterItsWorkersHaveGone) {
  Stream other(OpenWith(1));
  bool ran = false;
  std::optional<Event> done;
  Gate gate(other);
  {
    Stream stream(OpenWith(1));
    stream.Wait(other.Record());
    stream.Call([&] { ran = true; });
    done = stream.Record();
  }
  gate.Open();
  done->Synchronize();
  EXPECT_TRUE(ran);
}

TEST_P(Streams, EventsCrossBetweenKindsOfDevice) {
  for (const bool checking : {false, true}) {
    Stream own;
    Stream cpu(Device::Open("cpu", {.workers = 1, .checking = checking}));
    const Tensor staging({{1 << 22}}, own.GetDevice(), {.memory = MemoryKind::Host, .zeroed = true});
    const Tensor filled(staging.Desc());
    own.Fill(filled, 7);
    own.Copy(filled, staging);
    cpu.Wait(own.Record());
    cpu.Call([&] { ++staging.Data<uint8_t>()[(1 << 22) - 1]; });
    own.Wait(cpu.Record());
    own.Copy(staging, filled);
    own.Synchronize();
    EXPECT_EQ(filled.ToVector<uint8_t>().back(), 8);

    cpu.Call(&Break);
    own.Wait(cpu.Record());
    EXPECT_ERROR(own.Synchronize(), Model, "the first failure");
    cpu.ClearFailure();
    cpu.Wait(own.Record());
    EXPECT_ERROR(cpu.Synchronize(), Model, "the first failure");
  }
}

TEST_P(Streams, ThreadsCanShareOne) {
  Stream stream(OpenWith(2));
  int total = 0;
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      int own = 0;
      for (int i = 1; i <= 300; ++i) {
        stream.Call([&] { ++total; });
        stream.Call([&] { ++own; });
        stream.Synchronize();
        EXPECT_EQ(own, i);
      }
    });
  }
  threads.clear();
  EXPECT_EQ(total, 1200);
}

MXBASE_TEST_ON_EACH_DEVICE(StreamLeases);

TEST_P(StreamLeases, TheThreadThatWaitsDoesTheWork) {
  StreamLease stream(OpenWith(2));
  std::thread::id ranOn;
  stream->Call([&] { ranOn = std::this_thread::get_id(); });
  stream->Synchronize();
  EXPECT_EQ(ranOn, std::this_thread::get_id());
}

TEST_P(StreamLeases, EndsItsWorkAndHidesItsFailureFromOthers) {
  const Device device = OpenWith(1);
  int runs = 0;
  {
    StreamLease failing(device);
    failing->Call([&] { ++runs; });
    failing->Call(&Break);
  }
  EXPECT_EQ(runs, 1);
  StreamLease next(device);
  StreamLease alongside(device);
  alongside->Call(&Break);
  EXPECT_ERROR(alongside->Synchronize(1h), Model, "the first failure");
  next->Call([&] { ++runs; });
  next->Synchronize();
  EXPECT_EQ(runs, 2);
}

}  // namespace
}  // namespace MxBase
