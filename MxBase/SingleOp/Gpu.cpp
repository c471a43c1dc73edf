#include "MxBase/SingleOp/Gpu.h"

#include "MxBase/Runtime/Cuda/CudaKernel.h"
#include "MxBase/Runtime/DeviceState.h"

namespace MxBase {
namespace {

thread_local int emulations = 0;

}  // namespace

GpuEmulation::GpuEmulation() {
  ++emulations;
}

GpuEmulation::~GpuEmulation() {
  --emulations;
}

bool TakesGpuKernels(const Device& device) {
  return emulations > 0 || device.State().Backend().CudaOrdinal().has_value();
}

bool IsGpuKernel(const Kernel& kernel) {
  return dynamic_cast<const CudaKernel*>(&kernel) != nullptr ||
         dynamic_cast<const EmulatedGpuKernel*>(&kernel) != nullptr;
}

}  // namespace MxBase
