#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "MxBase/Runtime/Backend.h"

namespace MxBase {

/// Keeps freed blocks for the next request of their size class, so that steady work allocates nothing. Thread-safe.
class MemoryPool {
 public:
  MemoryPool(DeviceBackend& backend, MemoryKind kind, size_t capBytes)
      : backend_(backend), kind_(kind), cap_(capBytes) {}
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;
  ~MemoryPool() { Trim(); }

  /// The block comes back when its last owner lets go, which must happen before the pool is destroyed.
  std::shared_ptr<void> Allocate(size_t bytes);
  void Trim();
  PoolStatistics Statistics() const;

 private:
  struct SizeClass {
    std::vector<void*> idle;
    size_t lastRequest = 0;
  };

  void* Take(size_t size);
  void Return(void* block, size_t size);
  void EvictDownTo(size_t cachedBytes);

  DeviceBackend& backend_;
  MemoryKind kind_;
  size_t cap_;
  mutable std::mutex mutex_;
  std::map<size_t, SizeClass> classes_;
  PoolStatistics statistics_;
};

}  // namespace MxBase
