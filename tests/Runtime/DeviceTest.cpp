#include "MxBase/Runtime/Device.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <future>

#include "MxBase/Runtime/Cpu/Cores.h"
#include "MxBase/Runtime/TensorStorage.h"
#include "MxBase/Runtime/WorkerPool.h"
#include "tests/Core/ExpectError.h"
#include "tests/Runtime/EachDevice.h"

namespace MxBase {
namespace {

Device OpenAnother(size_t cap = 0) {
  return Device::Open(Device::Current().Name(), {.workers = 1, .poolCapBytes = cap});
}

Tensor Bytes(int64_t count, const Device& device, AllocationOptions options = {}) {
  return Tensor({{count}}, device, options);
}

TEST(Device, ChecksItsNameAndOptions) {
  EXPECT_EQ(Device::Open("cpu", {.workers = 3}).Workers(), 3);
  EXPECT_ERROR(Device::Open("cpi"), NotFound, "did you mean 'cpu'?");
  EXPECT_ERROR(Device::Open("cpu", {.workers = -1}), InvalidArgument, "not -1");
}

TEST(Device, SaysWhyThereIsNoSuchGpu) {
  if (HasGpu()) {
    EXPECT_ERROR(Device::Open("cuda:99"), NotFound, "cuda:0");
    return;
  }
#ifdef MXBASE_WITH_CUDA
  EXPECT_ERROR(Device::Open("cuda"), Unsupported, "NVIDIA driver");
#else
  EXPECT_ERROR(Device::Open("cuda:1"), Unsupported, "this build has no CUDA");
#endif
}

TEST(Device, ScopesNestAndBelongToOneThread) {
  const Device outer = OpenAnother();
  const Device inner = OpenAnother();
  {
    const DeviceScope outerScope(outer);
    {
      const DeviceScope innerScope(inner);
      EXPECT_TRUE(Tensor(TensorDesc{{1}}).GetDevice() == inner);
      EXPECT_TRUE(std::async(std::launch::async, &Device::Current).get() == Device::Default());
    }
    EXPECT_TRUE(Device::Current() == outer);
  }
  EXPECT_TRUE(Device::Current() == Device::Default());
}

MXBASE_TEST_ON_EACH_DEVICE(MemoryPools);

TEST_P(MemoryPools, AlignsEveryBlockTo512Bytes) {
  const DeviceAccess access;
  const Device device = OpenAnother();
  for (const MemoryKind memory : {MemoryKind::Device, MemoryKind::Host}) {
    for (const int64_t size : {1, 511, 513, 4097, 1'000'003}) {
      EXPECT_EQ(reinterpret_cast<uintptr_t>(Bytes(size, device, {.memory = memory}).Data()) % 512, 0U) << size;
    }
  }
}

TEST_P(MemoryPools, ReusesABlockForASimilarSizeAndZeroesItOnRequest) {
  const DeviceAccess access;
  const Device device = OpenAnother();
  Tensor first = Bytes(1000, device);
  const std::byte* address = first.Data();
  first.CopyFromHost(std::vector(1000, std::byte{7}));
  first = {};
  const Tensor second = Bytes(990, device, {.zeroed = true});
  EXPECT_EQ(second.Data(), address);
  EXPECT_EQ(second.ToVector<uint8_t>(), std::vector<uint8_t>(990));
  EXPECT_EQ(device.Statistics().requests, 2U);
  EXPECT_EQ(device.Statistics().allocations, 1U);
}

TEST_P(MemoryPools, CountsDeviceAndHostMemoryApart) {
  const Device device = OpenAnother();
  const Tensor kept = Bytes(1024, device);
  const Tensor staging = Bytes(1, device, {.memory = MemoryKind::Host});
  Bytes(2048, device);
  EXPECT_EQ(device.Statistics().bytesInUse, 1024U);
  EXPECT_EQ(device.Statistics().bytesCached, 2048U);
  EXPECT_EQ(device.Statistics().peakBytesInUse, 3072U);
  EXPECT_EQ(device.Statistics(MemoryKind::Host).bytesInUse, 512U);
  device.TrimPools();
  EXPECT_EQ(device.Statistics().bytesCached, 0U);
  EXPECT_EQ(device.Statistics().bytesInUse, 1024U);
}

TEST_P(MemoryPools, EvictsToStayUnderItsCapAndRecoversFromARefusal) {
  const Device device = OpenAnother(4096);
  Bytes(2048, device);
  Tensor large = Bytes(3072, device);
  EXPECT_EQ(device.Statistics().bytesCached, 0U);
  EXPECT_ERROR(Bytes(2048, device), OutOfMemory, "3072 are in use, and its cap is 4096");
  large = {};
  EXPECT_NO_THROW(Bytes(4096, device));
}

TEST_P(MemoryPools, DoesNotHoardBlocksOfEverChangingSizes) {
  const Device device = OpenAnother();
  for (int64_t megabytes = 1; megabytes <= 32; ++megabytes) Bytes(megabytes << 20, device);
  EXPECT_LE(device.Statistics().bytesCached, size_t{128} << 20);
}

TEST_P(MemoryPools, RefusesSizesThatOverflow) {
  const Device device = OpenAnother();
  constexpr int64_t kHuge = int64_t{1} << 32;
  EXPECT_ERROR(Tensor({{kHuge, kHuge}}, device), InvalidArgument, "too large");
  EXPECT_ERROR(Tensor({{0, kHuge, kHuge}}, device), InvalidArgument, "too large");
  EXPECT_ERROR(Tensor({{kHuge << 30}, DataType::Float32}, device), InvalidArgument, "too large");
  EXPECT_ERROR(Bytes(INT64_MAX, device), OutOfMemory, "cannot allocate");
  EXPECT_ERROR(Bytes(-1, device), InvalidArgument, "negative");
  EXPECT_EQ(device.Statistics().bytesInUse, 0U);
}

TEST(WorkerPool, RunsByPriorityThenInOrderAndFinishesBeforeItGoes) {
  std::string order;
  std::promise<void> allPosted;
  {
    const WorkerPool pool(1);
    pool.Post(9, [&] { allPosted.get_future().wait(); });
    pool.Post(1, [&] { order += 'c'; });
    pool.Post(2, [&] { order += 'a'; });
    pool.Post(1, [&] { order += 'd'; });
    pool.Post(2, [&] { order += 'b'; });
    allPosted.set_value();
  }
  EXPECT_EQ(order, "abcd");
}

class Cgroup : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(root_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(root_); }

  void Write(const std::string& file, const char* text) const {
    const std::filesystem::path path = root_ + file;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  }

  int Quota(const std::string& group) const { return CgroupQuota(root_, group).value_or(kNone); }

  static constexpr int kNone = -1;

 private:
  std::string root_ = testing::TempDir() + "cgroupXXXXXX";
};

TEST_F(Cgroup, TakesTheTightestQuotaOfAGroupAndItsParentsRoundedUp) {
  Write("/cpu.max", "800000 100000");
  Write("/a/cpu.max", "250000 100000");
  Write("/a/b/cpu.max", "max 100000");
  Write("/a/c/cpu.max", "1000 100000");
  EXPECT_EQ(Quota("/a/b"), 3);
  EXPECT_EQ(Quota("/a/c"), 1);
  EXPECT_EQ(Quota("/"), 8);
  EXPECT_EQ(Quota("/hidden/by/the/container"), 8);
}

TEST_F(Cgroup, ReadsVersionOne) {
  Write("/cpu.cfs_quota_us", "-1");
  Write("/cpu.cfs_period_us", "100000");
  Write("/a/cpu.cfs_quota_us", "100000");
  Write("/a/cpu.cfs_period_us", "50000");
  EXPECT_EQ(Quota("/"), kNone);
  EXPECT_EQ(Quota("/a"), 2);
}

TEST_F(Cgroup, IgnoresFilesThatMakeNoSense) {
  for (const char* text : {"", "max 100000", "100000", "100000 0", "some text"}) {
    Write("/cpu.max", text);
    EXPECT_EQ(Quota("/"), kNone) << text;
  }
}

}  // namespace
}  // namespace MxBase
