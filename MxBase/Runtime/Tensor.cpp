#include "MxBase/Runtime/Tensor.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Runtime/Capture.h"
#include "MxBase/Runtime/DeviceState.h"
#include "MxBase/Runtime/TensorStorage.h"

namespace MxBase {

namespace {

Tensor PackedView(const Tensor& like, std::span<const std::byte> bytes) {
  if (bytes.size() != like.Desc().ByteSize()) {
    Fail(ErrorCode::InvalidArgument, "copy: the host buffer has {} bytes, but tensor {} has {}", bytes.size(),
         ToString(like.Desc()), like.Desc().ByteSize());
  }
  return Tensor::Borrow(const_cast<std::byte*>(bytes.data()), like.Desc(), like.GetDevice());
}

}  // namespace

Tensor::Tensor(const TensorDesc& desc, const Device& device, AllocationOptions options)
    : storage_(std::make_shared<TensorStorage>(device, options.memory, desc.ByteSize())),
      desc_(desc),
      strides_(ContiguousStrides(desc)) {
  if (options.zeroed) CheckUnsafeCall("a zeroed allocation");
  std::byte* base = storage_->Base();
  if (options.zeroed && base != nullptr) device.State().Backend().Zero(base, desc.ByteSize());
}

void* Tensor::Address() const {
  if (!storage_) return nullptr;
  if (storage_->guarded && !DeviceAccess::Granted()) {
    Fail(ErrorCode::InvalidArgument, "the host touched {} in device memory; copy it to host memory first",
         ToString(desc_));
  }
  return storage_->Base() + offset_;
}

Tensor Tensor::Borrow(void* data, const TensorDesc& desc, const Device& device, const Shape& byteStrides,
                      std::shared_ptr<void> owner) {
  if (desc.ByteSize() > 0 && data == nullptr) {
    Fail(ErrorCode::InvalidArgument, "tensor {} cannot borrow a null pointer", ToString(desc));
  }
  if (byteStrides.Rank() != 0 && byteStrides.Rank() != desc.shape.Rank()) {
    Fail(ErrorCode::InvalidArgument, "tensor {} needs {} strides, not {}", ToString(desc), desc.shape.Rank(),
         ToString(byteStrides));
  }
  const auto misaligned = [size = static_cast<int64_t>(SizeOf(desc.type))](int64_t bytes) { return bytes % size != 0; };
  if (misaligned(reinterpret_cast<intptr_t>(data)) || std::ranges::any_of(byteStrides, misaligned)) {
    Fail(ErrorCode::InvalidArgument, "tensor {} needs an address and strides that are multiples of {} bytes",
         ToString(desc), SizeOf(desc.type));
  }
  Tensor tensor;
  tensor.storage_ = std::make_shared<TensorStorage>(device, HostReadableMemory(device), 0);
  tensor.storage_->base = static_cast<std::byte*>(data);
  tensor.storage_->owner = std::move(owner);
  tensor.desc_ = desc;
  tensor.strides_ = byteStrides.Rank() == 0 ? ContiguousStrides(desc) : byteStrides;
  return tensor;
}

const Device& Tensor::GetDevice() const {
  if (!storage_) Fail(ErrorCode::InvalidArgument, "this tensor is default-constructed, so it has no device");
  return storage_->device;
}

MemoryKind Tensor::Memory() const {
  return storage_ ? storage_->memory : MemoryKind::Device;
}

bool Tensor::IsContiguousFrom(size_t axis) const {
  auto expected = static_cast<int64_t>(SizeOf(desc_.type));
  for (size_t i = desc_.shape.Rank(); i-- > axis;) {
    if (desc_.shape[i] > 1 && strides_[i] != expected) return Empty();
    expected *= desc_.shape[i];
  }
  return true;
}

Tensor Tensor::Slice(size_t axis, int64_t begin, int64_t end) const {
  if (axis >= desc_.shape.Rank() || begin < 0 || end < begin || end > desc_.shape[axis]) {
    Fail(ErrorCode::InvalidArgument, "slice [{}, {}) of axis {} is outside tensor {}", begin, end, axis,
         ToString(desc_));
  }
  Tensor view = *this;
  view.desc_.shape[axis] = end - begin;
  if (!view.Empty()) view.offset_ += begin * strides_[axis];
  return view;
}

Tensor Tensor::Reshape(const Shape& shape) const {
  Tensor view = *this;
  view.desc_.shape = shape;
  if (view.desc_.ElementCount() != desc_.ElementCount() || !IsContiguous()) {
    Fail(ErrorCode::InvalidArgument, "cannot view {}tensor {} as {}", IsContiguous() ? "" : "the strided ",
         ToString(desc_), ToString(shape));
  }
  view.strides_ = ContiguousStrides(view.desc_);
  return view;
}

void Tensor::CheckElementsAre(size_t bytes, bool integers) const {
  if (bytes == SizeOf(Type()) && (bytes <= 2 || integers != (Type() == DataType::Float32))) return;
  Fail(ErrorCode::InvalidArgument, "a tensor {} cannot be read as {} of {} byte(s)", ToString(desc_),
       integers ? "integers" : "floats", bytes);
}

void Tensor::CopyFromHost(std::span<const std::byte> bytes) const {
  if (Memory() == MemoryKind::Device) CheckUnsafeCall("a blocking copy");
  if (!Empty() || !bytes.empty()) GetDevice().State().Backend().CopyNow(PackedView(*this, bytes), *this);
}

void Tensor::CopyToHost(std::span<std::byte> bytes) const {
  if (Memory() == MemoryKind::Device) CheckUnsafeCall("a blocking copy");
  if (!Empty() || !bytes.empty()) GetDevice().State().Backend().CopyNow(*this, PackedView(*this, bytes));
}

}  // namespace MxBase
