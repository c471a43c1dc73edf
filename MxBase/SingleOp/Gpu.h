#pragma once

#include "MxBase/Runtime/Command.h"

// Which devices get the "cuda" variants, and which kernels fall back to the CPU on them.
namespace MxBase {

constexpr const char* kCudaVariant = "cuda";

/// While one lives, its thread prepares and fuses operators for a CPU device as it would for a GPU. The kernels then
/// run every thread of their launch grid on the host, which tests them where there is no GPU.
class GpuEmulation {
 public:
  GpuEmulation();
  GpuEmulation(const GpuEmulation&) = delete;
  GpuEmulation& operator=(const GpuEmulation&) = delete;
  ~GpuEmulation();
};

/// What stands in for a CudaKernel under a GpuEmulation.
class EmulatedGpuKernel : public Kernel {};

bool TakesGpuKernels(const Device& device);
bool IsGpuKernel(const Kernel& kernel);

/// Whether the device is a GPU, but the kernel runs on the CPU, on copies of its tensors.
inline bool FallsBack(const Device& device, const Kernel& kernel) {
  return TakesGpuKernels(device) && !IsGpuKernel(kernel);
}

}  // namespace MxBase
