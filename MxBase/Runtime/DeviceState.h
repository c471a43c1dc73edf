#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "MxBase/Runtime/Backend.h"
#include "MxBase/Runtime/Cpu/Nodes.h"
#include "MxBase/Runtime/MemoryPool.h"
#include "MxBase/Runtime/WorkerPool.h"

namespace MxBase {

/// What the handles to one device share.
class DeviceState {
 public:
  /// With `gpu`, the nodes only hold the workers.
  DeviceState(std::string name, std::vector<CpuNode> nodes, std::optional<int> gpu, const DeviceOptions& options);

  const std::string& Name() const { return name_; }
  const std::vector<CpuNode>& Nodes() const { return nodes_; }
  bool SharesHostMemory() const { return sharesHostMemory_; }

  WorkerPool& Workers() { return workers_; }
  DeviceBackend& Backend() { return *backend_; }
  MemoryPool& Pool(MemoryKind kind) { return kind == MemoryKind::Device ? devicePool_ : hostPool_; }

  std::shared_ptr<StreamBackend> TakeSharedStream();
  void ReturnSharedStream(std::shared_ptr<StreamBackend> stream);

 private:
  std::string name_;
  std::vector<CpuNode> nodes_;
  bool sharesHostMemory_;
  WorkerPool workers_;
  std::unique_ptr<DeviceBackend> backend_;
  MemoryPool devicePool_;
  MemoryPool hostPool_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<StreamBackend>> idleStreams_;
};

}  // namespace MxBase
