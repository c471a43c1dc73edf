#include "MxBase/Runtime/Tensor.h"

#include <gmock/gmock.h>

#include <numeric>

#include "MxBase/Runtime/Image.h"
#include "tests/Core/ExpectError.h"
#include "tests/Runtime/EachDevice.h"

namespace MxBase {
namespace {

using Ints = std::vector<int32_t>;

Tensor Counting(const Shape& shape) {
  Tensor tensor({shape, DataType::Int32});
  Ints values(tensor.Desc().ElementCount());
  std::iota(values.begin(), values.end(), 0);
  tensor.CopyFromHost(std::as_bytes(std::span(values)));
  return tensor;
}

std::string PlaneShapes(PixelFormat format, Size size) {
  std::string shapes;
  for (const TensorDesc& plane : ImageDesc{size, format}.Planes()) shapes += ToString(plane.shape);
  return shapes;
}

MXBASE_TEST_ON_EACH_DEVICE(Tensors);

TEST_P(Tensors, ASliceSharesMemoryAndKeepsTheStrides) {
  const Tensor whole = Counting({3, 4});
  const Tensor part = whole.Slice(0, 1, 3).Slice(1, 1, 3);
  EXPECT_EQ(ToString(part.ByteStrides()), "[16,4]");
  EXPECT_FALSE(part.IsContiguous());
  EXPECT_TRUE(part.IsContiguousFrom(1));
  EXPECT_TRUE(part.Slice(0, 0, 1).IsContiguous());
  EXPECT_EQ(part.ToVector<int32_t>(), (Ints{5, 6, 9, 10}));
  const Ints values{-1, -2, -3, -4};
  part.CopyFromHost(std::as_bytes(std::span(values)));
  EXPECT_EQ(whole.ToVector<int32_t>(), (Ints{0, 1, 2, 3, 4, -1, -2, 7, 8, -3, -4, 11}));
}

TEST_P(Tensors, AreNotReadAsAnotherType) {
  EXPECT_ERROR(Counting({2}).ToVector<float>(), InvalidArgument, "cannot be read as floats of 4 byte(s)");
  EXPECT_ERROR(Counting({2}).ToVector<int64_t>(), InvalidArgument, "cannot be read as integers of 8 byte(s)");
  EXPECT_ERROR(Tensor({{2}, DataType::Float32}).ToVector<int32_t>(), InvalidArgument, "cannot be read as integers");
}

TEST_P(Tensors, AViewOutlivesItsTensorAndItsDeviceHandle) {
  Tensor view;
  {
    const DeviceScope scope(Device::Open(GetParam(), {.workers = 1}));
    view = Counting({4}).Slice(0, 2, 4);
  }
  EXPECT_EQ(view.ToVector<int32_t>(), (Ints{2, 3}));
  EXPECT_EQ(view.GetDevice().Statistics().bytesInUse, 512U);
}

TEST_P(Tensors, RefusesViewsAndCopiesThatDoNotFit) {
  const Tensor tensor = Counting({3, 4});
  EXPECT_EQ(tensor.Reshape({6, 2}).Slice(1, 1, 2).ToVector<int32_t>(), (Ints{1, 3, 5, 7, 9, 11}));
  EXPECT_ERROR(tensor.Reshape({5, 2}), InvalidArgument, "cannot view tensor int32[3,4] as [5,2]");
  EXPECT_ERROR(tensor.Slice(1, 0, 2).Reshape({6}), InvalidArgument, "strided");
  EXPECT_ERROR(tensor.Slice(0, 1, 4), InvalidArgument, "slice [1, 4) of axis 0 is outside");
  EXPECT_ERROR(tensor.Slice(0, -1, 1), InvalidArgument, "outside");
  EXPECT_ERROR(tensor.Slice(0, 2, 1), InvalidArgument, "outside");
  EXPECT_ERROR(tensor.Slice(2, 0, 0), InvalidArgument, "outside");
  std::vector<std::byte> tooFew(12);
  EXPECT_ERROR(tensor.CopyToHost(tooFew), InvalidArgument, "the host buffer has 12 bytes");
  EXPECT_ERROR(Shape({1, 1, 1, 1, 1, 1, 1, 1, 1}), InvalidArgument, "at most 8 axes");
}

TEST_P(Tensors, AScalarHasOneElement) {
  const Tensor scalar = Counting({5}).Slice(0, 3, 4).Reshape({});
  EXPECT_FALSE(scalar.Empty());
  EXPECT_EQ(scalar.ToVector<int32_t>(), Ints{3});
}

TEST_P(Tensors, AnEmptyOneTakesNoMemory) {
  const Device device = Device::Open(GetParam(), {.workers = 1});
  const Tensor empty({{0, 4}, DataType::Int32}, device, {.zeroed = true});
  EXPECT_TRUE(empty.Empty());
  EXPECT_EQ(empty.Slice(1, 2, 4).Reshape({7, 0}).ToVector<int32_t>(), Ints{});
  EXPECT_EQ(device.Statistics().requests, 0U);
  EXPECT_TRUE(Tensor().ToVector<uint8_t>().empty());
  EXPECT_ERROR(Tensor().GetDevice(), InvalidArgument, "no device");
}

TEST_P(Tensors, BorrowsMemoryWithAnyStrides) {
  Ints values{0, 1, 2, 3, 4, 5};
  const auto read = [&](int32_t* first, const Shape& strides) {
    return Tensor::Borrow(first, {{3, 2}, DataType::Int32}, Device::Current(), strides).ToVector<int32_t>();
  };
  EXPECT_EQ(read(values.data(), {}), values);
  EXPECT_EQ(read(values.data(), {4, 12}), (Ints{0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(read(&values[4], {-8, 4}), (Ints{4, 5, 2, 3, 0, 1}));
  EXPECT_ERROR(read(nullptr, {}), InvalidArgument, "null pointer");
  EXPECT_ERROR(read(values.data(), {4}), InvalidArgument, "needs 2 strides");
  EXPECT_ERROR(read(values.data(), {6, 4}), InvalidArgument, "multiples of 4 bytes");
}

TEST(Tensor, HoldsTheOwnerOfBorrowedMemory) {
  auto owner = std::make_shared<uint8_t>(1);
  const std::weak_ptr<uint8_t> watched = owner;
  Tensor view = Tensor::Borrow(owner.get(), {{1}}, Device::Default(), {}, owner).Reshape({1, 1});
  owner.reset();
  EXPECT_FALSE(watched.expired());
  view = {};
  EXPECT_TRUE(watched.expired());
}

TEST(Image, SubsampledPlanesRoundUp) {
  EXPECT_EQ(PlaneShapes(PixelFormat::Gray, {5, 3}), "[3,5,1]");
  EXPECT_EQ(PlaneShapes(PixelFormat::Bgr, {5, 3}), "[3,5,3]");
  EXPECT_EQ(PlaneShapes(PixelFormat::I420, {5, 3}), "[3,5,1][2,3,1][2,3,1]");
  EXPECT_EQ(PlaneShapes(PixelFormat::I422, {5, 3}), "[3,5,1][3,3,1][3,3,1]");
  EXPECT_EQ(PlaneShapes(PixelFormat::I444, {5, 3}), "[3,5,1][3,5,1][3,5,1]");
  EXPECT_EQ(PlaneShapes(PixelFormat::Nv21, {5, 3}), "[3,5,1][2,3,2]");
  EXPECT_EQ(PlaneShapes(PixelFormat::Uyvy, {6, 3}), "[3,6,2]");
}

TEST(Image, RefusesImpossibleSizesAndPlanes) {
  EXPECT_ERROR(PlaneShapes(PixelFormat::Yuyv, {5, 3}), InvalidArgument, "even width");
  EXPECT_ERROR(PlaneShapes(PixelFormat::Gray, {0, 3}), InvalidArgument, "0x3 is outside the limits");
  EXPECT_ERROR(PlaneShapes(PixelFormat::Gray, {16384, 16384}), InvalidArgument, "outside the limits");
  const ImageDesc desc{{4, 2}, PixelFormat::Nv12};
  const Tensor luma({{2, 4, 1}});
  EXPECT_ERROR(Image(desc, std::vector{luma}), InvalidArgument, "has 2 planes, not 1");
  EXPECT_ERROR(Image(desc, std::vector{luma, luma}), InvalidArgument, "must be uint8[1,2,2]");
  EXPECT_ERROR(Image(desc, std::vector{luma, Tensor({{1, 2, 3}}).Slice(2, 0, 2)}), InvalidArgument, "no gaps");
}

TEST(Image, ACropIsAViewOfEveryPlane) {
  const Image image({{8, 6}, PixelFormat::Nv12});
  const Image part = image.Crop({4, 2, 3, 3});
  EXPECT_EQ(part.Planes()[0].Data() - image.Planes()[0].Data(), 2 * 8 + 4);
  EXPECT_EQ(part.Planes()[1].Data() - image.Planes()[1].Data(), 1 * 8 + 4);
  EXPECT_EQ(ToString(part.Planes()[1].GetShape()), "[2,2,2]");
  EXPECT_ERROR(image.Crop({1, 0, 2, 2}), InvalidArgument, "inside a chroma sample");
  EXPECT_ERROR(image.Crop({6, 0, 3, 2}), InvalidArgument, "outside");
}

}  // namespace
}  // namespace MxBase
