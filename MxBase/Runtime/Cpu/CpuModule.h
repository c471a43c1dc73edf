#pragma once

#include "MxBase/Runtime/KernelAbi.h"
#include "MxBase/Runtime/ModuleBackend.h"
#include "MxBase/Runtime/WorkerPool.h"

namespace MxBase {

/// Throws unless it is a whole shared object for this machine.
void CheckSharedObject(std::span<const std::byte> binary);

/// An ELF shared object with an MxKernelTable.
class CpuModule final : public ModuleBackend {
 public:
  explicit CpuModule(std::span<const std::byte> binary);

  MxKernelFunction Function(size_t entry) const { return functions_[entry]; }

 private:
  struct MemoryFile {
    MemoryFile();
    MemoryFile(const MemoryFile&) = delete;
    MemoryFile& operator=(const MemoryFile&) = delete;
    ~MemoryFile();

    int descriptor;
  };

  void ReadTable();

  MemoryFile file_;  // It stays open so that a debugger can read the symbols.
  std::unique_ptr<void, int (*)(void*)> library_;
  std::vector<MxKernelFunction> functions_;
};

/// As DeviceBackend::ModuleKernel, for a pool of `workers` threads.
std::shared_ptr<const Kernel> MakeCpuLaunch(const std::shared_ptr<const ModuleBackend>& module, size_t entry,
                                            const LaunchConfig& config, const WorkerPool::Poster& post, int workers);

}  // namespace MxBase
