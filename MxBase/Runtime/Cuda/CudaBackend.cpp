#include "MxBase/Runtime/Cuda/CudaBackend.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/Runtime/Cpu/StridedCopy.h"
#include "MxBase/Runtime/Cuda/CudaModule.h"
#include "MxBase/Runtime/Cuda/CudaStream.h"
#include "MxBase/Runtime/Cuda/Dispatch.h"
#include "MxBase/Runtime/Cuda/Handles.h"
#include "MxBase/Runtime/Cuda/Transfers.h"
#include "MxBase/Runtime/TensorStorage.h"

namespace MxBase {
namespace {

std::string VersionText(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

cudaDeviceProp PropertiesOf(int ordinal) {
  cudaDeviceProp properties{};
  CheckCuda(cudaGetDeviceProperties(&properties, ordinal), "describe the GPU");
  return properties;
}

class CudaBackend final : public DeviceBackend {
 public:
  CudaBackend(int ordinal, const WorkerPool& workers, bool checking)
      : ordinal_(ordinal),
        checking_(checking),
        post_(workers.GetPoster()),
        properties_(PropertiesOf(ordinal)),
        service_(MakeStream(ordinal)) {}

  std::string Name() const override { return fmt::format("cuda:{}", ordinal_); }
  std::string Description() const override {
    return fmt::format("{}, sm_{}{}, {} multiprocessors, {} MiB", std::data(properties_.name), properties_.major,
                       properties_.minor, properties_.multiProcessorCount, properties_.totalGlobalMem >> 20);
  }
  std::optional<int> CudaOrdinal() const override { return ordinal_; }

  void* Allocate(size_t bytes, MemoryKind kind) override {
    const GpuScope scope(ordinal_);
    void* memory = nullptr;
    const cudaError_t status = kind == MemoryKind::Host ? cudaHostAlloc(&memory, bytes, cudaHostAllocPortable)
                               : HasOrderedAllocator()  ? cudaMallocAsync(&memory, bytes, service_.get())
                                                        : cudaMalloc(&memory, bytes);
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      return nullptr;
    }
    CheckCuda(status, "allocate memory");
    CheckCuda(cudaStreamSynchronize(service_.get()), "allocate memory");  // Now any stream may use it.
    return memory;
  }

  void Free(void* memory, MemoryKind kind) override {
    const GpuScope scope(ordinal_);
    if (kind == MemoryKind::Host) return WarnIfCudaFailed(cudaFreeHost(memory), "free pinned memory");
    WarnIfCudaFailed(HasOrderedAllocator() ? cudaFreeAsync(memory, service_.get()) : cudaFree(memory), "free memory");
    WarnIfCudaFailed(cudaStreamSynchronize(service_.get()), "free memory");  // Now the driver takes it back.
  }

  void Issue(void* memory, size_t bytes) override {
    if (checking_) Set(memory, 0xFF, bytes);
  }
  void Zero(void* memory, size_t bytes) override { Set(memory, 0, bytes); }

  void CopyNow(const Tensor& from, const Tensor& to) override {
    const GpuScope scope(ordinal_);
    if (from.IsContiguous() && to.IsContiguous()) {
      const DeviceAccess access;
      CheckCuda(cudaMemcpyAsync(to.Data(), from.Data(), to.Desc().ByteSize(), cudaMemcpyDefault, cudaStreamPerThread),
                "copy");
    } else {
      Dispatch({HostCopyKernel(), {from}, {to}}, {ordinal_, cudaStreamPerThread});
    }
    CheckCuda(cudaStreamSynchronize(cudaStreamPerThread), "copy");
  }

  // Dispatch puts the GPU's own in their place, where it can reach the tensors.
  std::shared_ptr<const Kernel> CopyKernel() const override { return HostCopyKernel(); }
  std::shared_ptr<const Kernel> FillKernel() const override { return HostFillKernel(); }

  std::shared_ptr<ModuleBackend> LoadModule(std::span<const std::byte> binary) override {
    const GpuScope scope(ordinal_);
    return std::make_shared<CudaModule>(binary);
  }
  int ConcurrentBlocks() const override { return properties_.multiProcessorCount; }
  std::shared_ptr<const Kernel> ModuleKernel(const std::shared_ptr<const ModuleBackend>& module, size_t entry,
                                             const LaunchConfig& config) const override {
    const GpuScope scope(ordinal_);
    return MakeCudaLaunch(module, entry, config, properties_);
  }

  std::shared_ptr<StreamBackend> CreateStream(StreamStart start) override {
    return MakeCudaStream(ordinal_, post_, start);
  }

 private:
  // Unlike cudaFree, it frees without waiting for the whole GPU.
  bool HasOrderedAllocator() const { return properties_.memoryPoolsSupported != 0; }

  void Set(void* memory, int byte, size_t bytes) const {
    const GpuScope scope(ordinal_);
    CheckCuda(cudaMemsetAsync(memory, byte, bytes, cudaStreamPerThread), "fill memory");
    CheckCuda(cudaStreamSynchronize(cudaStreamPerThread), "fill memory");
  }

  int ordinal_;
  bool checking_;
  WorkerPool::Poster post_;
  cudaDeviceProp properties_;
  StreamHandle service_;  // It only allocates and frees, so a wait for it is short.
};

}  // namespace

GpuCensus CountGpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) return {static_cast<size_t>(count)};
  cudaGetLastError();
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) return {0, "no NVIDIA driver is installed"};
  if (status == cudaErrorInsufficientDriver) {
    return {0, fmt::format("the NVIDIA driver is for CUDA {}, but this build needs {}", VersionText(driver),
                           VersionText(CUDART_VERSION))};
  }
  return {0, fmt::format("the NVIDIA driver offers no GPU: {}", cudaGetErrorString(status))};
}

std::unique_ptr<DeviceBackend> MakeCudaBackend(int ordinal, const WorkerPool& workers, bool checking) {
  return std::make_unique<CudaBackend>(ordinal, workers, checking);
}

}  // namespace MxBase
