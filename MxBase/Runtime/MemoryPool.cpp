#include "MxBase/Runtime/MemoryPool.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "MxBase/Core/Fail.h"

namespace MxBase {
namespace {

// Pictures of ever-changing sizes would otherwise leave a cached block of every class behind.
constexpr size_t kCacheAllowance = size_t{64} << 20;

// Eight classes for each doubling, so a block wastes at most an eighth.
size_t ClassOf(size_t bytes) {
  if (bytes > std::numeric_limits<size_t>::max() / 4) Fail(ErrorCode::OutOfMemory, "cannot allocate {} bytes", bytes);
  const size_t step = std::max(std::bit_floor(bytes) / 8, DeviceBackend::kAlignment);
  return (bytes + step - 1) / step * step;
}

}  // namespace

std::shared_ptr<void> MemoryPool::Allocate(size_t bytes) {
  const size_t size = ClassOf(bytes);
  void* taken = Take(size);
  backend_.Issue(taken, size);
  return {taken, [this, size](void* block) { Return(block, size); }};
}

void* MemoryPool::Take(size_t size) {
  const std::scoped_lock lock(mutex_);
  SizeClass& sizeClass = classes_[size];
  sizeClass.lastRequest = ++statistics_.requests;
  void* block = nullptr;
  if (!sizeClass.idle.empty()) {
    block = sizeClass.idle.back();
    sizeClass.idle.pop_back();
    statistics_.bytesCached -= size;
  } else {
    if (cap_ != 0 && statistics_.bytesInUse + size > cap_) {
      Fail(ErrorCode::OutOfMemory, "the memory pool cannot give {} bytes: {} are in use, and its cap is {}", size,
           statistics_.bytesInUse, cap_);
    }
    EvictDownTo(cap_ != 0 ? cap_ - statistics_.bytesInUse - size : statistics_.peakBytesInUse + kCacheAllowance);
    block = backend_.Allocate(size, kind_);
    if (block == nullptr) {
      EvictDownTo(0);
      block = backend_.Allocate(size, kind_);
    }
    if (block == nullptr) Fail(ErrorCode::OutOfMemory, "{} has no room for {} more bytes", backend_.Name(), size);
    ++statistics_.allocations;
  }
  statistics_.bytesInUse += size;
  statistics_.peakBytesInUse = std::max(statistics_.peakBytesInUse, statistics_.bytesInUse);
  return block;
}

void MemoryPool::Return(void* block, size_t size) {
  const std::scoped_lock lock(mutex_);
  classes_[size].idle.push_back(block);
  statistics_.bytesInUse -= size;
  statistics_.bytesCached += size;
}

void MemoryPool::EvictDownTo(size_t cachedBytes) {
  const auto age = [](const auto& entry) { return std::pair(entry.second.idle.empty(), entry.second.lastRequest); };
  while (statistics_.bytesCached > cachedBytes) {
    auto& [size, stalest] = *std::ranges::min_element(classes_, {}, age);
    backend_.Free(stalest.idle.back(), kind_);
    stalest.idle.pop_back();
    statistics_.bytesCached -= size;
  }
}

void MemoryPool::Trim() {
  const std::scoped_lock lock(mutex_);
  EvictDownTo(0);
}

PoolStatistics MemoryPool::Statistics() const {
  const std::scoped_lock lock(mutex_);
  return statistics_;
}

}  // namespace MxBase
