#include "MxBase/Runtime/KernelModule.h"

#include <future>
#include <thread>

#include "MxBase/Core/Files.h"
#include "MxBase/Core/Logging.h"
#include "MxBase/SingleOp/CustomOperator.h"
#include "MxBase/SingleOp/OpLauncher.h"
#include "tests/Core/ExpectError.h"
#include "tests/Support/Scratch.h"

namespace MxBase {
namespace {

using namespace std::chrono_literals;
using Ints = std::vector<int32_t>;
using Floats = std::vector<float>;

std::string PathOf(const std::string& kind) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / "test-modules" / (kind + ".so");
}

std::string BinaryOf(const std::string& kind) {
  return ReadFile(PathOf(kind), 1 << 24);
}

KernelModule Load(const std::string& binary) {
  return KernelModule::FromMemory(std::as_bytes(std::span(binary)));
}

template <typename T>
std::span<const std::byte> Bytes(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

class KernelModuleTest : public testing::Test {
 protected:
  Tensor Zeros(int64_t count) const { return Tensor({{count}, DataType::Int32}, device, {.zeroed = true}); }

  Tensor Upload(const Floats& values) const {
    Tensor tensor({{std::ssize(values)}, DataType::Float32}, device);
    tensor.CopyFromHost(std::as_bytes(std::span(values)));
    return tensor;
  }

  Ints Run(const KernelFunction& function, int64_t count, const LaunchOptions& options,
           const KernelArguments& arguments = {}) const {
    Stream own(device);
    const Tensor output = Zeros(count);
    function.Launch(own, {}, {output}, arguments, options);
    own.Synchronize();
    return output.ToVector<int32_t>();
  }

  int EditionOf(const KernelModule& other) const { return Run(other.Find("edition"), 1, {.blocks = 1})[0]; }

  Floats RunOperator(const std::string& name, const Params& attributes) const {
    Stream own(device);
    const OpLauncher launcher(OperatorDesc(name, attributes).AddInputTensorDesc({3}, DataType::Float32), device);
    const Tensor output = launcher.Launch(own, {Upload({1, 2, 3})})[0];
    own.Synchronize();
    return output.ToVector<float>();
  }

  // Operators are registered for good, and a test may be repeated.
  static std::string NewName() {
    static int count = 0;
    return "custom_" + std::to_string(count++);
  }

  Device device = Device::Open("cpu", {.workers = 4});
  Stream stream{device};
  KernelModule good = KernelModule::FromFile(PathOf("good"), device);
  std::array<double, 2> twicePlusOne{2, 1};
};

TEST_F(KernelModuleTest, FindsFunctionsByNameAndByKey) {
  EXPECT_EQ(good.FindByTilingKey(0).Name(), "edition");
  EXPECT_EQ(good.FindByTilingKey(0xFFFFFFFFFFFFFFFE).Name(), "affine");
  EXPECT_ERROR(good.Find("afine"), NotFound, "'affine'");
  EXPECT_ERROR(good.FindByTilingKey(7), NotFound, "no function has the tiling key 7; it has 0 (edition), ");
}

TEST_F(KernelModuleTest, RefusesWrongBinaries) {
  EXPECT_ERROR(Load(""), InvalidArgument, "it is empty");
  EXPECT_ERROR(Load("#!/bin/sh\n"), InvalidArgument, "not an ELF file");
  EXPECT_ERROR(Load(BinaryOf("tableless")), InvalidArgument, "exports no 'mxKernelTable'");
  EXPECT_ERROR(Load(BinaryOf("duplicate")), InvalidArgument, "'edition' and 'again' both have the tiling key 0");
  EXPECT_ERROR(Load(BinaryOf("unresolved")), InvalidArgument, "memory: undefined symbol: NowhereDefined");
  EXPECT_ERROR(KernelModule::FromFile(PathOf("future")), Unsupported, "future.so': its table has version 99");
  EXPECT_ERROR(KernelModule::FromFile("absent.so"), NotFound, "absent.so");
  EXPECT_ERROR(Load(BinaryOf("good").replace(18, 1, 1, 40)), Unsupported, "built for Arm");
  EXPECT_ERROR(Load(BinaryOf("good").replace(16, 1, 1, 1)), InvalidArgument, "not a shared object");
}

TEST_F(KernelModuleTest, RefusesEveryTruncation) {
  std::string binary = BinaryOf("good");
  for (size_t size = binary.size() - 1; size > 0; size -= std::min(size, 1 + size / 16)) {
    EXPECT_ERROR(Load(binary.substr(0, size)), InvalidArgument, "truncated") << size;
  }
  binary.replace(40, 8, 8, 0).replace(60, 2, 2, 0);  // With no section headers, only the segments show it.
  EXPECT_ERROR(Load(binary.substr(0, 4096)), InvalidArgument, "for a segment");
}

TEST_F(KernelModuleTest, EachLoadGetsItsOwnCode) {
  const Scratch scratch;
  scratch.Write("module.so", BinaryOf("good"));
  const KernelModule first = KernelModule::FromFile("module.so");
  scratch.Write("module.so", BinaryOf("second"));
  EXPECT_EQ(EditionOf(KernelModule::FromFile("module.so")), 2);
  EXPECT_EQ(EditionOf(first), 1);
  // The first outlasts dlclose, and the second reuses its descriptor.
  EXPECT_EQ(EditionOf(Load(BinaryOf("resident"))), 1);
  EXPECT_EQ(EditionOf(Load(BinaryOf("second"))), 2);
}

TEST_F(KernelModuleTest, RunsEachBlockOnceWithItsOwnScratch) {
  const KernelFunction mark = good.Find("mark");
  EXPECT_EQ(Run(mark, 5, {}), (Ints{4, 4, 4, 4, 0}));
  EXPECT_EQ(Run(mark, 5, {.blocks = 2, .blockOffset = 2}), (Ints{0, 0, 2, 2, 0}));
  EXPECT_EQ(Run(mark, 200, {.blocks = 200, .scratchBytes = 50'001}), Ints(200, 200));
  EXPECT_EQ(Run(mark, 4, {.scratchBytes = 50'001, .cooperative = true}), Ints(4, 4));
}

TEST_F(KernelModuleTest, WaitsForNoFreeWorker) {
  std::promise<void> release;
  const std::shared_future<void> released = release.get_future();
  for (int i = 0; i < device.Workers(); ++i) Stream(device).Call([released] { released.wait(); });
  EXPECT_EQ(Run(good.Find("mark"), 9, {.blocks = 9}), Ints(9, 9));
  EXPECT_EQ(Run(good.Find("ring"), 4, {.cooperative = true}), (Ints{1, 2, 3, 0}));
  release.set_value();
}

TEST_F(KernelModuleTest, ALaunchKeepsItsModuleAndACopyOfItsArguments) {
  struct {
    const int32_t* pointer = nullptr;
    int32_t value = 42;
  } block;
  std::promise<void> release;
  const Tensor output = Zeros(1);
  stream.Call([released = release.get_future().share()] { released.wait(); });
  Load(BinaryOf("good"))
      .Find("follow")
      .Launch(stream, {}, {output}, {.host = Bytes(block), .slots = {{0, 8}}}, {.blocks = 1});
  block.value = 0;
  release.set_value();
  stream.Synchronize();
  EXPECT_EQ(output.ToVector<int32_t>(), Ints{42});
  EXPECT_EQ(block.pointer, nullptr);
}

TEST_F(KernelModuleTest, ReadsDeviceArgumentsWhenItRunsAndTakesStridedViews) {
  const Tensor staged({{16}}, device, {.memory = MemoryKind::Host});
  staged.CopyFromHost(Bytes(twicePlusOne));
  const Tensor arguments({{16}}, device);
  const Tensor output({{3}, DataType::Float32}, device);
  const Tensor column = Upload({1, 0, 2, 0, 3, 0}).Reshape({3, 2}).Slice(1, 0, 1);
  stream.Copy(staged, arguments);
  good.Find("affine").Launch(stream, {column}, {output}, {.device = arguments}, {.blockOffset = 9});
  stream.Synchronize();
  EXPECT_EQ(output.ToVector<float>(), (Floats{3, 5, 7}));
}

TEST_F(KernelModuleTest, RefusesWrongLaunches) {
  const KernelFunction mark = good.Find("mark");
  const auto host = Bytes(twicePlusOne);
  EXPECT_ERROR(Run(mark, 5, {.blocks = 5, .cooperative = true}), InvalidArgument,
               "5 blocks, but the device runs only 4");
  EXPECT_ERROR(Run(mark, 4, {.blocks = -1}), InvalidArgument, "not -1 and 0");
  EXPECT_ERROR(Run(mark, 4, {.scratchBytes = SIZE_MAX}), InvalidArgument, "past the limit");
  EXPECT_ERROR(Run(mark, 4, {.timeLimit = -1s}), InvalidArgument, "not -1");
  EXPECT_ERROR(Run(mark, 4, {}, {.host = host, .slots = {{16, 0}}}), InvalidArgument, "not at 16");
  EXPECT_ERROR(Run(mark, 4, {}, {.host = host, .slots = {{4, 0}}}), InvalidArgument, "not at 4");
  EXPECT_ERROR(Run(mark, 4, {}, {.host = host, .slots = {{0, 17}}}), InvalidArgument, "points to byte 17");
  EXPECT_ERROR(Run(mark, 4, {}, {.host = host, .device = Zeros(1)}), InvalidArgument, "not from both");
  EXPECT_ERROR(mark.Launch(stream, {}, {Tensor({{16}}, Device::Default())}), InvalidArgument, "0 is on another device");
  EXPECT_ERROR(mark.Launch(stream, {Tensor({{1}}, device, {.memory = MemoryKind::Host})}, {}), InvalidArgument,
               "input 0 is in host memory");
}

TEST_F(KernelModuleTest, CooperativeLaunchesRunAtOnce) {
  std::vector<std::pair<Stream, Tensor>> runs;
  for (int i = 0; i < 12; ++i) {
    auto& [own, output] = runs.emplace_back(device, Zeros(4));
    good.Find("ring").Launch(own, {}, {output}, {}, {.cooperative = true});
  }
  for (auto& [own, output] : runs) {
    own.Synchronize();
    EXPECT_EQ(output.ToVector<int32_t>(), (Ints{1, 2, 3, 0}));
  }
}

TEST_F(KernelModuleTest, NoBlockStaysAtTheBarrier) {
  for (uint32_t block = 0; block < 4; ++block) {
    EXPECT_ERROR(Run(good.Find("ring"), 4, {.cooperative = true}, {.host = Bytes(block)}), InvalidArgument,
                 "kernel 'ring': block " + std::to_string(block) + " failed: told to fail");
  }
  EXPECT_NO_THROW(Run(good.Find("leave"), 1, {.cooperative = true}));
  EXPECT_ERROR(Run(good.Find("ring"), 4, {}), InvalidArgument, "must be cooperative");
}

TEST_F(KernelModuleTest, StopsAtTheTimeLimit) {
  EXPECT_ERROR(Run(good.Find("endless"), 1, {.cooperative = true, .timeLimit = 1ms}), Timeout, "limit of 0.001 s");
  const Tensor output = Zeros(100);
  good.Find("mark").Launch(stream, {}, {output}, {}, {.blocks = 100, .scratchBytes = 1 << 16, .timeLimit = 1ns});
  EXPECT_ERROR(stream.Synchronize(), Timeout, "kernel 'mark'");
  EXPECT_EQ(output.ToVector<int32_t>()[4], 0);
  EXPECT_EQ(Run(good.Find("mark"), 4, {.timeLimit = std::chrono::nanoseconds::max()}), Ints(4, 4));
}

// Checks the rules of the format, version 1.0, and gives the dictionary and then the data.
std::string ReadNpy(const std::string& file) {
  EXPECT_EQ(file.substr(0, 8), std::string("\x93NUMPY\1\0", 8));
  const size_t data = 10 + static_cast<uint8_t>(file.at(8)) + 256 * static_cast<uint8_t>(file.at(9));
  EXPECT_EQ(data % 64, 0U);
  const size_t padding = file.find('}') + 1;
  EXPECT_EQ(file.substr(padding, data - padding), std::string(data - padding - 1, ' ') + '\n');
  return file.substr(10, padding - 10) + file.substr(data);
}

TEST_F(KernelModuleTest, DumpsItsTensorsAndLogsItsOptions) {
  const Scratch scratch;
  const Tensor letters({{2, 3}}, device);
  letters.CopyFromHost(std::as_bytes(std::span("abcdef", 6)));
  ConfigureLogging(LogLevel::Debug, "log");
  good.Find("mark").Launch(
      stream, {letters.Slice(1, 1, 3), Upload({2}).Reshape({}), Tensor({{0}, DataType::Float16}, device)}, {Zeros(2)},
      {}, {.blocks = 1, .blockOffset = 1, .scratchBytes = 9, .cooperative = true, .timeLimit = 1h, .dumpFolder = "d"});
  stream.Synchronize();
  ConfigureLogging(LogLevel::Info);

  std::vector<std::string> dumps;
  for (const std::string& name : scratch.FilesUnder("d")) dumps.push_back(ReadNpy(scratch.Read("d/" + name)));
  using namespace std::string_literals;
  EXPECT_EQ(dumps, (std::vector{"{'descr': '|u1', 'fortran_order': False, 'shape': (2,2,)}bcef"s,
                                "{'descr': '<f4', 'fortran_order': False, 'shape': ()}\0\0\0\x40"s,
                                "{'descr': '<f2', 'fortran_order': False, 'shape': (0,)}"s,
                                "{'descr': '<i4', 'fortran_order': False, 'shape': (2,)}\0\0\0\0\1\0\0\0"s}));
  EXPECT_NE(scratch.Read("log").find("kernel 'mark': 1 block(s) from 1, 9 bytes of scratch each, cooperative, time "
                                     "limit 3600 s, arguments: 0 host bytes with 0 slot(s), dump: d/mark-"),
            std::string::npos);
}

TEST_F(KernelModuleTest, IsCapturedButNotLoadedInACapture) {
  const Tensor input = Upload({1, 2, 3});
  const Tensor output = Upload({0, 0, 0});
  stream.BeginCapture();
  good.Find("affine").Launch(stream, {input}, {output}, {.host = Bytes(twicePlusOne)}, {.scratchBytes = 8});
  const CapturedGraph graph = stream.EndCapture();
  const Tensor fresh = Upload({0, 0, 0});
  graph.Replay(stream, {{input, Upload({4, 5, 6})}, {output, fresh}});
  stream.Synchronize();
  EXPECT_EQ(fresh.ToVector<float>(), (Floats{9, 11, 13}));
  EXPECT_EQ(output.ToVector<float>(), (Floats{0, 0, 0}));

  stream.BeginCapture();
  EXPECT_THROW(Load(BinaryOf("good")), Error);
  EXPECT_THROW(stream.EndCapture(), Error);
}

TEST_F(KernelModuleTest, AHostFunctionBecomesAnOperator) {
  const auto outputs = [](const auto&, const Params&) { return std::vector<TensorDesc>{{{1}, DataType::Float32}}; };
  const CustomOperator pick{NewName(), {{"index", 1}}, outputs};
  const HostFunction function = [](const auto& in, const auto& out, const Params& attributes) {
    if (attributes.Int("index") > 2) throw Error(ErrorCode::NotFound, "too far");
    *out[0].template Data<float>() = in[0].template Data<float>()[attributes.Int("index")];
  };
  RegisterOperator(pick, function);
  EXPECT_EQ(RunOperator(pick.name, {}), Floats{2});
  EXPECT_EQ(RunOperator(pick.name, {{"index", 2}}), Floats{3});
  EXPECT_ERROR(RunOperator(pick.name, {{"index", 3}}), NotFound, pick.name + ": too far");
  EXPECT_ERROR(RunOperator(pick.name, {{"indx", 2}}), InvalidArgument, "'index'");
  EXPECT_ERROR(RegisterOperator(pick, function), InvalidArgument, "registered already");
  EXPECT_ERROR(RegisterOperator({"resize"}, function), InvalidArgument, "built-in");
  EXPECT_ERROR(RegisterOperator({"twice", {{"a", 1}, {"a", 2}}}, function), InvalidArgument, "declared twice");
}

TEST_F(KernelModuleTest, FunctionsBecomeOperatorsOnAnyThread) {
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int i = 0; i < 8; ++i) {
    threads.emplace_back([this, name = NewName()] {
      RegisterOperator({name, {{"scale", 2}, {"offset", Value::Numbers{1}}}}, good.Find("affine"));
      EXPECT_EQ(RunOperator(name, {{"offset", 10}}), (Floats{12, 14, 16}));
      EXPECT_ERROR(RunOperator(name, {{"offset", {1, 2}}}), InvalidArgument, "a list of 1 numbers");
    });
  }
  EXPECT_ERROR(RegisterOperator({"text", {{"mode", "fast"}}}, good.Find("affine")), InvalidArgument, "'mode' is text");
}

TEST_F(KernelModuleTest, TheKernelOperatorLoadsAModule) {
  const auto run = [&](Params attributes) {
    attributes.Set("module", PathOf("good"));
    attributes.Set("arguments", {2, 1});
    return RunOperator("kernel", attributes);
  };
  EXPECT_EQ(run({{"function", "affine"}, {"cooperative", true}, {"blocks", 4}}), (Floats{3, 5, 7}));
  EXPECT_EQ(run({{"tiling_key", "0xfffffffffffffffe"}}), (Floats{3, 5, 7}));
  EXPECT_EQ(run({{"tiling_key", "18446744073709551614"}}), (Floats{3, 5, 7}));
  EXPECT_ERROR(run({{"tiling_key", "1.5"}}), InvalidArgument, "not '1.5'");
  EXPECT_ERROR(run({}), InvalidArgument, "exactly one of");
}

}  // namespace
}  // namespace MxBase
