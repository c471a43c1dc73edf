#include <cstring>
#include <regex>

#include "MxBase/Runtime/Cuda/GpuBinary.h"
#include "MxBase/SingleOp/OpLauncher.h"
#include "tests/Runtime/Cuda/Support.h"
#include "tests/Support/Scratch.h"

namespace MxBase {
namespace {

using namespace std::chrono_literals;
using Ints = std::vector<int32_t>;
using Floats = std::vector<float>;

constexpr std::array<double, 2> kTwicePlusOne{2, 1};

void Check(const std::string& binary) {
  CheckGpuBinary(std::as_bytes(std::span(binary)));
}

TEST(CudaBinary, TakesWhatNvccWritesAndRefusesEveryTruncation) {
  EXPECT_NO_THROW(Check(TestModuleBytes("gpu.ptx")));
  EXPECT_ERROR(Check("#!/bin/sh\n"), InvalidArgument, "not a cubin, a fatbin or PTX");
  EXPECT_ERROR(Check(TestModuleBytes("good.so")), Unsupported, "built for a CPU");
  for (const char* name : {"gpu-75.cubin", "gpu-90.cubin", "gpu.fatbin"}) {
    const std::string binary = TestModuleBytes(name);
    EXPECT_NO_THROW(Check(binary)) << name;
    for (size_t size = binary.size() - 1; size >= 4; size -= 1 + size / 16)
      EXPECT_ERROR(Check(binary.substr(0, size)), InvalidArgument, "truncated") << name << size;
  }
  EXPECT_ERROR(KernelModule::FromFile(TestModulePath("gpu-90.cubin")), Unsupported, "built for CUDA");
}

class CudaModules : public OnGpu {
 protected:
  static KernelModule Load(const std::string& binary) {
    return KernelModule::FromMemory(std::as_bytes(std::span(binary)));
  }
  static KernelFunction Find(const char* name) { return Load(TestModuleBytes("gpu.fatbin")).Find(name); }

  static Ints Run(const char* name, int64_t count, const LaunchOptions& options,
                  const KernelArguments& arguments = {}) {
    Stream stream;
    const Tensor output({{count}, DataType::Int32}, Device::Current(), {.zeroed = true});
    Find(name).Launch(stream, {}, {output}, arguments, options);
    stream.Synchronize();
    return output.ToVector<int32_t>();
  }
};

TEST_F(CudaModules, ComeAsPtxFatbinOrCubinAndHaveNamesAndKeys) {
  int unfit = 0;
  for (const std::string name : {"gpu.ptx", "gpu.fatbin", "gpu-75.cubin", "gpu-80.cubin", "gpu-90.cubin"}) {
    if (name.ends_with("cubin") &&
        ThrowsError([&] { Load(TestModuleBytes(name)); }, ErrorCode::Unsupported, "no code for this GPU")) {
      ++unfit;
      continue;
    }
    const KernelModule loaded = KernelModule::FromFile(TestModulePath(name));
    EXPECT_EQ(loaded.FindByTilingKey(0).Name(), "mark");
    EXPECT_ERROR(loaded.FindByTilingKey(7), NotFound, "0 (mark)");
    EXPECT_ERROR(loaded.Find("unrelated"), NotFound, "'unrelated'");
    Stream stream;
    const Tensor output = FloatsOnDevice({0, 0, 0, 0});
    loaded.FindByTilingKey(0xFFFFFFFFFFFFFFFE)
        .Launch(stream, {FloatsOnDevice({1, 2})}, {output.Reshape({2, 2}).Slice(1, 1, 2)},
                {.host = BytesOf(kTwicePlusOne)});
    stream.Synchronize();
    EXPECT_EQ(output.ToVector<float>(), (Floats{0, 3, 0, 5})) << name;
  }
  EXPECT_GE(unfit, 2);
}

TEST_F(CudaModules, RefuseWrongBinaries) {
  const auto changed = [](const char* pattern, const char* replacement) {
    return std::regex_replace(TestModuleBytes("gpu.ptx"), std::regex(pattern), replacement);
  };
  EXPECT_ERROR(Load(changed("mxGpuKernelVersion = 1", "mxGpuKernelVersion = 99")), Unsupported, "version 99");
  EXPECT_ERROR(Load(changed("mxGpuKernelVersion", "other")), InvalidArgument, "include GpuKernelAbi.h");
  EXPECT_ERROR(Load(changed("mxTilingKey_affine = -2", "mxTilingKey_affine")), InvalidArgument, "both have the tiling");
  EXPECT_ERROR(Load(changed("trap;", "nonsense;")), InvalidArgument, "nonsense");
  Stream stream;
  const KernelModule forCpu = KernelModule::FromFile(TestModulePath("good.so"), Device::Default());
  EXPECT_ERROR(forCpu.Find("mark").Launch(stream, {}, {}), InvalidArgument, "another kind of device");
  Find("mark").Launch(stream, std::vector(17, FloatsOnDevice({1})), {});
  EXPECT_ERROR(stream.Synchronize(), InvalidArgument, "kernel 'mark': on a GPU it takes at most 16 tensors");
}

TEST_F(CudaModules, GetTheirBlocksThreadsAndArguments) {
  EXPECT_EQ(Run("mark", 4, {.blocks = 2, .blockOffset = 1}), (Ints{0, 32, 32, 0}));
  const std::array<int64_t, 3> block{0, 0, 42};
  EXPECT_EQ(Run("follow", 1, {.blocks = 1}, {.host = BytesOf(block), .slots = {{.at = 0, .target = 16}}}), Ints{42});

  Stream stream;
  const Tensor arguments({{16}});
  const Tensor values = FloatsOnDevice({1, 2});
  auto source = kTwicePlusOne;
  stream.Copy(Tensor::Borrow(source.data(), {{16}}, Device::Current()), arguments);
  Find("affine").Launch(stream, {values}, {values}, {.device = arguments});
  stream.Synchronize();
  EXPECT_EQ(values.ToVector<float>(), (Floats{3, 5}));
}

TEST_F(CudaModules, HaveDynamicSharedMemoryPastThePlainLimit) {
  for (const int bytes : {1000, 60'000})
    EXPECT_EQ(Run("scratch", 2, {.blocks = 2, .scratchBytes = static_cast<size_t>(bytes)}), Ints(2, bytes));
  EXPECT_ERROR(Run("scratch", 1, {.scratchBytes = 1 << 20}), InvalidArgument, "of shared memory");
}

TEST_F(CudaModules, CooperativeBlocksMeetDirectlyAndInAGraph) {
  EXPECT_EQ(Run("meet", 33, {.blocks = 32, .cooperative = true}), Ints(33, 32));
  EXPECT_ERROR(Run("meet", 1, {.blocks = 1 << 20, .cooperative = true}), InvalidArgument, "runs only");
  Stream stream;
  const KernelFunction meet = Find("meet");
  const Tensor output({{33}, DataType::Int32});
  stream.BeginCapture();
  stream.Fill(output, 0);
  meet.Launch(stream, {}, {output}, {}, {.blocks = 32, .cooperative = true});
  const CapturedGraph graph = stream.EndCapture();
  for (int i = 0; i < 2; ++i) graph.Replay(stream);
  stream.Synchronize();
  EXPECT_EQ(output.ToVector<int32_t>(), Ints(33, 32));
}

TEST_F(CudaModules, FailTheStreamPastTheirTimeLimit) {
  EXPECT_ERROR(Run("mark", 1, {.blocks = 1, .timeLimit = 1ns}), Timeout, "kernel 'mark': it ran past its time limit");
}

TEST_F(CudaModules, DumpAtEachReplay) {
  const Scratch scratch;
  Stream stream;
  const KernelFunction affine = Find("affine");
  const Tensor values = FloatsOnDevice({0});
  stream.BeginCapture();
  affine.Launch(stream, {values}, {values}, {.host = BytesOf(kTwicePlusOne)});
  affine.Launch(stream, {values}, {values}, {.host = BytesOf(kTwicePlusOne)}, {.timeLimit = 1h, .dumpFolder = "d"});
  const CapturedGraph graph = stream.EndCapture();
  for (int i = 0; i < 2; ++i) graph.Replay(stream);
  stream.Synchronize();
  Floats dumped;
  for (const std::string& name : scratch.FilesUnder("d")) {
    const std::string file = scratch.Read("d/" + name);
    std::memcpy(&dumped.emplace_back(), &file[file.size() - sizeof(float)], sizeof(float));
  }
  EXPECT_EQ(dumped, (Floats{1, 3, 7, 15}));
}

TEST_F(CudaModules, RunAsTheKernelOperator) {
  const Params attributes{
      {"module", TestModulePath("gpu.fatbin")}, {"function", "affine"}, {"arguments", Value::Numbers{3, 1}}};
  const OpLauncher launcher(OperatorDesc("kernel", attributes).AddInputTensorDesc({2}, DataType::Float32));
  Stream stream;
  const Tensor output = launcher.Launch(stream, {FloatsOnDevice({1, 2})})[0];
  stream.Synchronize();
  EXPECT_EQ(output.ToVector<float>(), (Floats{4, 7}));
}

}  // namespace
}  // namespace MxBase
