#include "MxBase/Runtime/Cuda/CudaModule.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Runtime/Cuda/GpuBinary.h"
#include "MxBase/Runtime/GpuKernelAbi.h"

namespace MxBase {
namespace {

bool TakesLaunch(cudaKernel_t function) {
  size_t offset = 0;
  size_t size = 0;
  const bool fits = cudaFuncGetParamInfo(function, 0, &offset, &size) == cudaSuccess && size == sizeof(MxGpuLaunch) &&
                    cudaFuncGetParamInfo(function, 1, &offset, &size) == cudaErrorInvalidValue;
  cudaGetLastError();
  return fits;
}

}  // namespace

CudaModule::CudaModule(std::span<const std::byte> binary) : binary_(binary.begin(), binary.end()) {
  CheckGpuBinary(binary);
  binary_.push_back(std::byte{0});  // PTX is a C string.
  std::array options{cudaJitErrorLogBuffer, cudaJitErrorLogBufferSizeBytes};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): CUDA takes the size so.
  std::array<void*, 2> values{compilerLog_.data(), reinterpret_cast<void*>(compilerLog_.size() - 1)};
  cudaLibrary_t library = nullptr;
  CheckLoaded(cudaLibraryLoadData(&library, binary_.data(), options.data(), values.data(), options.size(), nullptr,
                                  nullptr, 0));
  library_.reset(library);

  const std::optional version = ReadGlobal<uint32_t>("mxGpuKernelVersion");
  if (!version) Fail(ErrorCode::InvalidArgument, "it has no 'mxGpuKernelVersion'; include GpuKernelAbi.h");
  if (*version != MX_GPU_KERNEL_VERSION) {
    Fail(ErrorCode::Unsupported, "it has version {}, but this library reads version {}; rebuild it", *version,
         MX_GPU_KERNEL_VERSION);
  }
  ReadFunctions();
}

void CudaModule::CheckLoaded(cudaError_t status) const {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  if (status == cudaErrorNoKernelImageForDevice) Fail(ErrorCode::Unsupported, "it has no code for this GPU");
  const std::string_view log = Trim(compilerLog_.data());
  Fail(status == cudaErrorMemoryAllocation ? ErrorCode::OutOfMemory : ErrorCode::InvalidArgument, "{}{}{}",
       cudaGetErrorString(status), log.empty() ? "" : ": ", log);
}

template <typename T>
std::optional<T> CudaModule::ReadGlobal(const std::string& name) const {
  void* address = nullptr;
  size_t bytes = 0;
  const cudaError_t status = cudaLibraryGetGlobal(&address, &bytes, library_.get(), name.c_str());
  if (status == cudaErrorSymbolNotFound) {
    cudaGetLastError();
    return std::nullopt;
  }
  CheckLoaded(status);
  T value{};
  if (bytes != sizeof value)
    Fail(ErrorCode::InvalidArgument, "its '{}' has {} bytes, not {}", name, bytes, sizeof value);
  CheckCuda(cudaMemcpyAsync(&value, address, bytes, cudaMemcpyDeviceToHost, cudaStreamPerThread), "read the module");
  CheckCuda(cudaStreamSynchronize(cudaStreamPerThread), "read the module");
  return value;
}

void CudaModule::ReadFunctions() {
  unsigned count = 0;
  CheckLoaded(cudaLibraryGetKernelCount(&count, library_.get()));
  std::vector<cudaKernel_t> all(count);
  if (count > 0) CheckLoaded(cudaLibraryEnumerateKernels(all.data(), count, library_.get()));
  for (cudaKernel_t function : all) {
    const char* name = nullptr;
    CheckLoaded(cudaFuncGetName(&name, function));
    if (!TakesLaunch(function)) continue;
    entries.push_back({name, ReadGlobal<uint64_t>(fmt::format("mxTilingKey_{}", name))});
    functions_.push_back(function);
  }
  if (entries.empty()) Fail(ErrorCode::InvalidArgument, "it has no function; define one with MX_GPU_KERNEL");
}

}  // namespace MxBase
