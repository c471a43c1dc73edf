// Launches a module's function on a GPU.
#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Seconds.h"
#include "MxBase/Runtime/Cuda/CudaModule.h"
#include "MxBase/Runtime/DeviceState.h"
#include "MxBase/Runtime/GpuKernelAbi.h"
#include "MxBase/Runtime/TensorStorage.h"

namespace MxBase {
namespace {

// What a block gets unless its function asks for more.
constexpr size_t kPlainSharedBytes = size_t{48} << 10;

Tensor UploadArguments(const LaunchConfig& config) {
  if (config.hostArguments.empty()) return {};
  Tensor block({{std::ssize(config.hostArguments)}}, config.device);
  std::vector copy(config.hostArguments.begin(), config.hostArguments.end());
  const DeviceAccess access;
  for (const auto& [at, target] : config.slots) {
    const std::byte* address = block.Data() + target;
    std::memcpy(&copy[at], static_cast<const void*>(&address), sizeof address);
  }
  // Not CopyFromHost, which a capture forbids.
  config.device.State().Backend().CopyNow(Tensor::Borrow(copy.data(), block.Desc(), config.device), block);
  return block;
}

// Gives the threads of a block.
int FitToGpu(cudaKernel_t function, const LaunchOptions& options, const cudaDeviceProp& gpu) {
  cudaFuncAttributes attributes{};
  CheckCuda(cudaFuncGetAttributes(&attributes, function), "load it on this GPU");
  const size_t most = gpu.sharedMemPerBlockOptin - attributes.sharedSizeBytes;
  if (options.scratchBytes > most) {
    Fail(ErrorCode::InvalidArgument,
         "{} bytes of scratch for each block are past the {} of shared memory that it can have", options.scratchBytes,
         most);
  }
  // Always the most, since all launches of the function share this setting.
  if (options.scratchBytes + attributes.sharedSizeBytes > kPlainSharedBytes) {
    CheckCuda(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(most)),
              "give it shared memory");
  }
  if (options.cooperative) {
    if (gpu.cooperativeLaunch == 0) Fail(ErrorCode::Unsupported, "this GPU has no cooperative launch");
    int each = 0;
    CheckCuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, function, attributes.maxThreadsPerBlock,
                                                            options.scratchBytes),
              "count its blocks");
    CheckCooperative(options, each * gpu.multiProcessorCount);
  }
  return attributes.maxThreadsPerBlock;
}

class CudaLaunch final : public GpuLaunch {
 public:
  CudaLaunch(std::shared_ptr<const CudaModule> module, size_t entry, const LaunchConfig& config,
             const cudaDeviceProp& gpu)
      : module_(std::move(module)),
        function_(module_->Function(entry)),
        options_(config.options),
        threads_(FitToGpu(function_, options_, gpu)),
        deviceArguments_(config.deviceArguments),
        hostArguments_(UploadArguments(config)) {}

  bool CanBeCaptured() const override { return options_.dumpFolder.empty() && options_.timeLimit.count() == 0; }

  void Await(CUstream_st* stream) const override {
    const Mark end(stream);
    end.Wait(std::nullopt);
    end.ThrowIfFailed();
  }

  void Launch(const Command& command, CUstream_st* stream) const override {
    if (options_.timeLimit.count() == 0) return Queue(command, stream);
    Await(stream);
    Queue(command, stream);
    const auto start = std::chrono::steady_clock::now();
    Await(stream);  // Nothing can interrupt it, and the stream has to wait for its end in any case.
    if (std::chrono::steady_clock::now() - start > options_.timeLimit) {
      Fail(ErrorCode::Timeout, "it ran past its time limit of {} s", ToSeconds(options_.timeLimit));
    }
  }

 private:
  MxGpuLaunch Describe(const Command& command) const {
    const std::span inputs = std::span(command.inputs).first(command.inputs.size() - (deviceArguments_ ? 1 : 0));
    if (const size_t count = inputs.size() + command.outputs.size(); count > MX_GPU_MAX_TENSORS) {
      Fail(ErrorCode::InvalidArgument, "on a GPU it takes at most {} tensors, not {}", MX_GPU_MAX_TENSORS, count);
    }
    const Tensor& arguments = deviceArguments_ ? command.inputs.back() : hostArguments_;
    MxGpuLaunch launch{static_cast<uint32_t>(inputs.size()),
                       static_cast<uint32_t>(command.outputs.size()),
                       static_cast<uint32_t>(options_.blockOffset),
                       static_cast<uint32_t>(options_.scratchBytes),
                       arguments.Data(),
                       arguments.Desc().ByteSize()};
    std::ranges::transform(command.outputs, std::ranges::transform(inputs, launch.tensors, ViewOf).out, ViewOf);
    return launch;
  }

  void Queue(const Command& command, cudaStream_t stream) const {
    MxGpuLaunch launch = Describe(command);
    void* parameter = &launch;
    const auto call = options_.cooperative ? cudaLaunchCooperativeKernel : cudaLaunchKernel;
    CheckCuda(call(function_, dim3(options_.blocks), dim3(threads_), &parameter, options_.scratchBytes, stream),
              "launch it");
  }

  std::shared_ptr<const CudaModule> module_;
  cudaKernel_t function_;
  LaunchOptions options_;
  int threads_;
  bool deviceArguments_;
  Tensor hostArguments_;
};

}  // namespace

std::shared_ptr<const Kernel> MakeCudaLaunch(const std::shared_ptr<const ModuleBackend>& module, size_t entry,
                                             const LaunchConfig& config, const cudaDeviceProp& gpu) {
  auto cudaModule = std::dynamic_pointer_cast<const CudaModule>(module);
  return cudaModule ? std::make_shared<CudaLaunch>(std::move(cudaModule), entry, config, gpu) : nullptr;
}

}  // namespace MxBase
