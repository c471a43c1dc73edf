#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "MxBase/Core/TensorDesc.h"
#include "MxBase/Runtime/Device.h"

namespace MxBase {

struct TensorStorage;

struct AllocationOptions {
  MemoryKind memory = MemoryKind::Device;
  bool zeroed = false;
};

/// A typed view of memory. Copies and views share that memory, and keep it alive.
class Tensor {
 public:
  /// Empty, with the shape [0], on no device.
  Tensor() = default;
  /// Contiguous memory from the device's pool, aligned to 512 bytes.
  explicit Tensor(const TensorDesc& desc, const Device& device = Device::Current(), AllocationOptions options = {});

  /// Uses the caller's host memory without copying it, which a CPU device reads in place. `byteStrides` has one entry
  /// per axis, or none for contiguous data. With no `owner` to hold, the caller keeps the memory alive until all work
  /// on it has finished.
  static Tensor Borrow(void* data, const TensorDesc& desc, const Device& device, const Shape& byteStrides = {},
                       std::shared_ptr<void> owner = nullptr);

  const TensorDesc& Desc() const { return desc_; }
  const Shape& GetShape() const { return desc_.shape; }
  DataType Type() const { return desc_.type; }
  const Shape& ByteStrides() const { return strides_; }
  const Device& GetDevice() const;
  MemoryKind Memory() const;
  bool Empty() const { return desc_.ByteSize() == 0; }
  bool IsContiguous() const { return IsContiguousFrom(0); }
  /// Whether the elements lie without gaps along `axis` and all later axes.
  bool IsContiguousFrom(size_t axis) const;

  /// The first element. Touch it only when no queued work uses the tensor. On a GPU or a checking device it throws for
  /// device memory.
  template <typename T = std::byte>
  T* Data() const {
    return static_cast<T*>(Address());
  }

  /// A view of [begin, end) along one axis.
  Tensor Slice(size_t axis, int64_t begin, int64_t end) const;
  /// A view of a contiguous tensor with the same elements in another shape.
  Tensor Reshape(const Shape& shape) const;

  /// Blocking copies from and to packed host bytes, of exactly the tensor's size. They do not wait for any stream.
  void CopyFromHost(std::span<const std::byte> bytes) const;
  void CopyToHost(std::span<std::byte> bytes) const;

  /// Converts nothing: it throws unless `T` is the elements' type. Float16 can be read as uint16_t.
  template <typename T>
  std::vector<T> ToVector() const {
    CheckElementsAre(sizeof(T), std::is_integral_v<T>);
    std::vector<T> values(desc_.ElementCount());
    CopyToHost(std::as_writable_bytes(std::span(values)));
    return values;
  }

 private:
  friend class TensorInternals;

  void* Address() const;
  void CheckElementsAre(size_t bytes, bool integers) const;

  std::shared_ptr<TensorStorage> storage_;
  int64_t offset_ = 0;
  TensorDesc desc_{{0}};
  Shape strides_{1};
};

}  // namespace MxBase
