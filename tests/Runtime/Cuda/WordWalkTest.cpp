#include "MxBase/Runtime/Cuda/WordWalk.h"

#include <algorithm>
#include <random>

#include "MxBase/Runtime/Stream.h"
#include "tests/Runtime/EachDevice.h"

namespace MxBase {
namespace {

using Bytes = std::vector<uint8_t>;

template <size_t Size>
void MoveIfWordsHave(const WordWalk& walk) {
  if (walk.wordBytes != Size) return;
  for (int64_t i = 0; i < walk.words; ++i) walk.Move<std::array<unsigned char, Size>>(i);
}

// What the GPU's threads do.
void WalkOnHost(const WordWalk& walk) {
  EXPECT_EQ((reinterpret_cast<uintptr_t>(walk.from) | reinterpret_cast<uintptr_t>(walk.to)) % walk.wordBytes, 0U);
  for (const auto move :
       {MoveIfWordsHave<1>, MoveIfWordsHave<2>, MoveIfWordsHave<4>, MoveIfWordsHave<8>, MoveIfWordsHave<16>})
    move(walk);
}

// A random view of a tensor of random bytes. The same seed gives the same on any device.
struct View {
  View(const TensorDesc& desc, unsigned seed, const Device& device) {
    std::mt19937 random(seed);
    TensorDesc larger = desc;
    for (size_t axis = 0; axis < desc.shape.Rank(); ++axis) larger.shape[axis] += random() % 3 / 2 << random() % 3;
    Bytes bytes(larger.ByteSize());
    std::ranges::generate(bytes, std::ref(random));
    part = whole = Tensor(larger, device);
    whole.CopyFromHost(std::as_bytes(std::span(bytes)));
    for (size_t axis = 0; axis < desc.shape.Rank(); ++axis) {
      const int64_t begin = random() % 2 * (larger.shape[axis] - desc.shape[axis]);
      part = part.Slice(axis, begin, begin + desc.shape[axis]);
    }
  }

  Bytes All() const {
    Bytes bytes(whole.Desc().ByteSize());
    whole.CopyToHost(std::as_writable_bytes(std::span(bytes)));
    return bytes;
  }

  Tensor whole;
  Tensor part;
};

MXBASE_TEST_ON_EACH_DEVICE(CudaWordWalk);

TEST_P(CudaWordWalk, CopiesAndFillsAnyViewAsTheCpuDoes) {
  std::mt19937 random(1);
  Stream cpu(Device::Default());
  Stream stream;
  for (unsigned round = 0; round < 400; ++round) {
    TensorDesc desc{{}, static_cast<DataType>(random() % 5)};
    for (size_t rank = random() % 9, axis = 0; axis < rank; ++axis)
      desc.shape.Append(1 + random() % (rank > 4 ? 2 : 8));
    const bool fills = round % 3 == 0;
    const View from(desc, round, Device::Current());
    const View to(desc, ~round, Device::Current());
    const View expected(desc, ~round, Device::Default());
    fills ? cpu.Fill(expected.part, 1e9 / 7) : cpu.Copy(View(desc, round, Device::Default()).part, expected.part);
    cpu.Synchronize();
    if (GetParam() == "cpu") {
      WalkOnHost(fills ? PlanFill(to.part, expected.part.Data()) : PlanCopy(from.part, to.part));
    } else {
      fills ? stream.Fill(to.part, 1e9 / 7) : stream.Copy(from.part, to.part);
      stream.Synchronize();
    }
    ASSERT_EQ(to.All(), expected.All()) << ToString(desc) << " in round " << round;
  }
}

TEST(CudaWordPlan, MergesAxesAndWidensWords) {
  const Tensor picture({{8, 64, 3}});
  const WordWalk walk = PlanCopy(picture.Slice(1, 16, 48), Tensor({{8, 32, 3}}));
  EXPECT_EQ(walk.axisCount, 2);
  EXPECT_EQ(walk.wordBytes, 16);
}

}  // namespace
}  // namespace MxBase
