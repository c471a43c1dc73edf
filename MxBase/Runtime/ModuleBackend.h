#pragma once

#include <optional>

#include "MxBase/Runtime/Cuda/CudaKernel.h"
#include "MxBase/Runtime/KernelAbi.h"
#include "MxBase/Runtime/KernelModule.h"

namespace MxBase {

/// A loaded binary. Destroying it unloads the code.
class ModuleBackend {
 public:
  struct Entry {
    std::string name;
    std::optional<uint64_t> tilingKey;
  };

  virtual ~ModuleBackend() = default;

  std::vector<Entry> entries;
  /// What errors call it. It is set above the back end.
  std::string label;
};

/// A launch that has been checked, with its block count filled in. The spans last only for the call that gets it.
struct LaunchConfig {
  Device device;
  LaunchOptions options;
  std::span<const std::byte> hostArguments;
  std::span<const KernelArguments::Slot> slots;
  /// The command's last input is the argument block, so that a replay rebinds it like any other tensor.
  bool deviceArguments = false;
};

/// What ModuleKernel gives on a GPU.
class GpuLaunch : public CudaKernel {
 public:
  /// Waits for the stream's work, so that tensors can be dumped.
  virtual void Await(CUstream_st* stream) const = 0;
};

/// A tensor as a module's function sees it.
MxTensor ViewOf(const Tensor& tensor);

/// Throws if the launch is cooperative and has more blocks than run at once.
void CheckCooperative(const LaunchOptions& options, int concurrentBlocks);

}  // namespace MxBase
