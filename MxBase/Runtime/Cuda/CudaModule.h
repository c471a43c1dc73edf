#pragma once

#include "MxBase/Runtime/Cuda/Handles.h"
#include "MxBase/Runtime/ModuleBackend.h"

namespace MxBase {

/// A cubin, fatbin or PTX that was written against GpuKernelAbi.h. It serves every GPU that it has code for.
class CudaModule final : public ModuleBackend {
 public:
  /// It is checked against the current GPU.
  explicit CudaModule(std::span<const std::byte> binary);

  cudaKernel_t Function(size_t entry) const { return functions_[entry]; }

 private:
  void CheckLoaded(cudaError_t status) const;
  template <typename T>
  std::optional<T> ReadGlobal(const std::string& name) const;
  void ReadFunctions();

  // CUDA loads lazily, so these two must last.
  std::vector<std::byte> binary_;
  std::array<char, 2048> compilerLog_{};
  CudaHandle<cudaLibrary_t, cudaLibraryUnload> library_;
  std::vector<cudaKernel_t> functions_;
};

/// As DeviceBackend::ModuleKernel, for the current GPU.
std::shared_ptr<const Kernel> MakeCudaLaunch(const std::shared_ptr<const ModuleBackend>& module, size_t entry,
                                             const LaunchConfig& config, const cudaDeviceProp& gpu);

}  // namespace MxBase
