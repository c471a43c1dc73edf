#pragma once

#include <atomic>
#include <mutex>

#include "MxBase/Runtime/Tensor.h"

// The library's own view of what lies behind a tensor.
namespace MxBase {

struct TensorStorage {
  TensorStorage(Device on, MemoryKind kind, size_t bytes);

  /// Allocates the memory, if that was put off.
  std::byte* Base();

  Device device;
  MemoryKind memory;
  /// Whether only a running command may touch it, as on a separate card.
  bool guarded;
  /// What Base allocates. It is 0 for borrowed memory.
  size_t deferredBytes;
  std::mutex allocation;
  std::atomic<std::byte*> base = nullptr;
  std::shared_ptr<void> owner;  // After `device`, so that a block returns to its pool while the pool still exists.
};

class TensorInternals {
 public:
  /// Device memory that is allocated at its first use, and so never if fusion does away with it.
  static Tensor Deferred(const TensorDesc& desc, const Device& device);
  static bool IsUnallocated(const Tensor& tensor) {
    return tensor.storage_ && tensor.storage_->deferredBytes > 0 && tensor.storage_->base == nullptr;
  }

  static TensorStorage* StorageOf(const Tensor& tensor) { return tensor.storage_.get(); }
  /// How many tensors share its storage.
  static long Holders(const Tensor& tensor) { return tensor.storage_.use_count(); }
  static int64_t OffsetOf(const Tensor& tensor) { return tensor.offset_; }

  /// Makes `tensor` another view of its storage, with no checks.
  static void Aim(Tensor& tensor, const TensorDesc& desc, const Shape& byteStrides, int64_t offset) {
    tensor.desc_ = desc;
    tensor.strides_ = byteStrides;
    tensor.offset_ = offset;
  }

  static bool SameView(const Tensor& a, const Tensor& b);
  /// Both go by the spans from the first byte to the last.
  static bool MayOverlap(const Tensor& a, const Tensor& b);
  static bool Contains(const Tensor& outer, const Tensor& inner);
};

Shape ContiguousStrides(const TensorDesc& desc);

/// Whether a kernel on `device` can take the tensor as it is.
bool KernelCanUse(const Tensor& tensor, const Device& device);

/// The kind of memory that is best for data which the host reads or writes.
MemoryKind HostReadableMemory(const Device& device);

/// Lets this thread touch guarded memory until the scope ends.
class DeviceAccess {
 public:
  DeviceAccess();
  DeviceAccess(const DeviceAccess&) = delete;
  DeviceAccess& operator=(const DeviceAccess&) = delete;
  ~DeviceAccess();

  static bool Granted();
};

}  // namespace MxBase
