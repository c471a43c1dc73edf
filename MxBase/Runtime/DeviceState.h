#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "MxBase/Runtime/Backend.h"
#include "MxBase/Runtime/MemoryPool.h"
#include "MxBase/Runtime/WorkerPool.h"

namespace MxBase {

/// What the handles to one device share.
class DeviceState {
 public:
  explicit DeviceState(const DeviceOptions& options);

  WorkerPool& Workers() { return workers_; }
  DeviceBackend& Backend() { return *backend_; }
  MemoryPool& Pool(MemoryKind kind) { return kind == MemoryKind::Device ? devicePool_ : hostPool_; }

  std::shared_ptr<StreamBackend> TakeSharedStream();
  void ReturnSharedStream(std::shared_ptr<StreamBackend> stream);

 private:
  WorkerPool workers_;
  std::unique_ptr<DeviceBackend> backend_;
  MemoryPool devicePool_;
  MemoryPool hostPool_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<StreamBackend>> idleStreams_;
};

}  // namespace MxBase
