#include "MxBase/Runtime/TensorStorage.h"

#include "MxBase/Runtime/DeviceState.h"

namespace MxBase {
namespace {

thread_local int accessDepth = 0;

// Addresses; for memory that is not allocated yet, offsets.
struct Span {
  int64_t begin;
  int64_t end;
};

Span SpanOf(const Tensor& tensor) {
  const int64_t first =
      reinterpret_cast<intptr_t>(TensorInternals::StorageOf(tensor)->base.load()) + TensorInternals::OffsetOf(tensor);
  Span span{first, first + static_cast<int64_t>(SizeOf(tensor.Type()))};
  for (size_t axis = 0; axis < tensor.GetShape().Rank(); ++axis) {
    const int64_t reach = (tensor.GetShape()[axis] - 1) * tensor.ByteStrides()[axis];
    (reach < 0 ? span.begin : span.end) += reach;
  }
  return span;
}

bool AreComparable(const Tensor& a, const Tensor& b) {
  if (a.Empty() || b.Empty()) return false;
  return TensorInternals::StorageOf(a) == TensorInternals::StorageOf(b) ||
         (!TensorInternals::IsUnallocated(a) && !TensorInternals::IsUnallocated(b));
}

}  // namespace

std::byte* TensorStorage::Base() {
  if (base == nullptr && deferredBytes > 0) {
    const std::scoped_lock lock(allocation);
    if (!owner) owner = device.State().Pool(memory).Allocate(deferredBytes);
    base = static_cast<std::byte*>(owner.get());
  }
  return base;
}

Tensor TensorInternals::Deferred(const TensorDesc& desc, const Device& device) {
  Tensor tensor;
  const size_t bytes = desc.ByteSize();
  tensor.storage_ = std::make_shared<TensorStorage>(device, MemoryKind::Device, bytes);
  Aim(tensor, desc, ContiguousStrides(desc), 0);
  return tensor;
}

TensorStorage::TensorStorage(Device on, MemoryKind kind, size_t bytes)
    : device(std::move(on)),
      memory(kind),
      guarded(kind == MemoryKind::Device && !device.State().SharesHostMemory()),
      deferredBytes(bytes) {}

bool TensorInternals::SameView(const Tensor& a, const Tensor& b) {
  return a.storage_ == b.storage_ && a.offset_ == b.offset_ && a.desc_ == b.desc_ && a.strides_ == b.strides_;
}

bool TensorInternals::MayOverlap(const Tensor& a, const Tensor& b) {
  return AreComparable(a, b) && SpanOf(a).begin < SpanOf(b).end && SpanOf(b).begin < SpanOf(a).end;
}

bool TensorInternals::Contains(const Tensor& outer, const Tensor& inner) {
  return AreComparable(outer, inner) && SpanOf(outer).begin <= SpanOf(inner).begin &&
         SpanOf(inner).end <= SpanOf(outer).end;
}

Shape ContiguousStrides(const TensorDesc& desc) {
  Shape strides = desc.shape;
  auto stride = static_cast<int64_t>(SizeOf(desc.type));
  for (size_t axis = desc.shape.Rank(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= desc.shape[axis];
  }
  return strides;
}

bool KernelCanUse(const Tensor& tensor, const Device& device) {
  const bool reachable = tensor.Memory() == MemoryKind::Device || device.State().SharesHostMemory();
  return reachable && tensor.IsContiguousFrom(tensor.GetShape().Rank() > 1 ? 1 : 0);
}

MemoryKind HostReadableMemory(const Device& device) {
  return device.State().SharesHostMemory() ? MemoryKind::Device : MemoryKind::Host;
}

DeviceAccess::DeviceAccess() {
  ++accessDepth;
}

DeviceAccess::~DeviceAccess() {
  --accessDepth;
}

bool DeviceAccess::Granted() {
  return accessDepth > 0;
}

}  // namespace MxBase
