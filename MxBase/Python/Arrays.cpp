#include "MxBase/Python/Arrays.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Pipeline/PictureOps.h"
#include "MxBase/Python/Rows.h"
#include "MxBase/Runtime/PixelLayout.h"
#include "MxBase/Runtime/StreamLease.h"
#include "MxBase/Runtime/TensorStorage.h"

namespace MxBase::Python {
namespace {

using Code = nb::dlpack::dtype_code;

// In the order of DataType.
constexpr std::array kCodes{Code::UInt, Code::Int, Code::Int, Code::Float, Code::Float};

nb::dlpack::dtype DtypeOf(DataType type) {
  return {static_cast<uint8_t>(kCodes.at(static_cast<size_t>(type))), static_cast<uint8_t>(8 * SizeOf(type)), 1};
}

template <typename Predicate>
DataType FindType(const Predicate& matches) {
  for (size_t i = 0; i < kCodes.size(); ++i) {
    if (matches(static_cast<DataType>(i))) return static_cast<DataType>(i);
  }
  Fail(ErrorCode::InvalidArgument, "a tensor cannot hold this type of element");
}

std::vector<std::string> MatrixNames() {
  return {"bt601", "bt709", "bt2020"};
}

std::vector<std::string> RangeNames() {
  return {"limited", "full"};
}

template <typename... Traits>
nb::object View(const Tensor& tensor) {
  const std::vector<size_t> shape(tensor.GetShape().begin(), tensor.GetShape().end());
  std::vector<int64_t> strides;
  for (const int64_t bytes : tensor.ByteStrides()) strides.push_back(bytes / SizeOf(tensor.Type()));
  const nb::capsule owner(new Tensor(tensor), [](void* held) noexcept { delete static_cast<Tensor*>(held); });
  return nb::ndarray<nb::numpy, Traits...>(tensor.Data(), shape.size(), shape.data(), owner, strides.data(),
                                           DtypeOf(tensor.Type()))
      .cast();
}

}  // namespace

Tensor Borrowed(const Array& array) {
  TensorDesc desc{{}, FindType([&](DataType type) { return DtypeOf(type) == array.dtype(); })};
  Shape strides;
  for (size_t axis = 0; axis < array.ndim(); ++axis) {
    desc.shape.Append(static_cast<int64_t>(array.shape(axis)));
    strides.Append(array.stride(axis) * static_cast<int64_t>(array.itemsize()));
  }
  return Tensor::Borrow(const_cast<void*>(array.data()), desc, Device::Default(), strides);
}

nb::object ArrayOf(const Tensor& tensor, Access access) {
  return access == Access::ReadOnly ? View<nb::ro>(tensor) : View<>(tensor);
}

DataType DataTypeNamed(const std::string& name) {
  return FindType([&](DataType type) { return ToString(type) == name; });
}

BorrowedPicture::BorrowedPicture(std::vector<Array> planes, const std::string& format, const std::string& matrix,
                                 const std::string& range)
    : planes_(std::move(planes)) {
  std::vector<Tensor> tensors;
  for (const Array& plane : planes_) tensors.push_back(Borrowed(plane));
  if (tensors.empty()) Fail(ErrorCode::InvalidArgument, "a picture needs at least one plane");
  const Shape first = tensors[0].GetShape();
  CheckPictureSize(first[1], first[0]);
  const ImageDesc desc{{static_cast<int>(first[1]), static_cast<int>(first[0])},
                       static_cast<PixelFormat>(IndexOf("pixel format", format, PixelFormatNames())),
                       static_cast<ColorMatrix>(IndexOf("matrix", matrix, MatrixNames())),
                       static_cast<ColorRange>(IndexOf("range", range, RangeNames()))};
  image_ = Image(desc, std::move(tensors));
}

Image BorrowedPicture::Copy(const Device& device) const {
  Image copy(image_.Desc(), device, {HostReadableMemory(device)});
  for (size_t i = 0; i < planes_.size(); ++i) device.State().Backend().CopyNow(image_.Planes()[i], copy.Planes()[i]);
  return copy;
}

nb::object Row(const Image& picture) {
  const Tensor& first = picture.Planes().at(0);
  Image onHost = picture;
  if (first.Memory() != MemoryKind::Host && !first.GetDevice().State().SharesHostMemory())
    ReleaseGilFor([&] { onHost = OnHost(picture, *StreamLease(first.GetDevice())); });
  nb::list planes;
  for (const Tensor& plane : onHost.Planes()) planes.append(ArrayOf(plane, Access::ReadOnly));
  const ImageDesc& desc = picture.Desc();
  return nb::make_tuple(planes, std::string(ToString(desc.format)), MatrixNames()[static_cast<size_t>(desc.matrix)],
                        RangeNames()[static_cast<size_t>(desc.range)]);
}

}  // namespace MxBase::Python
