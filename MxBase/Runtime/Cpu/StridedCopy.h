#pragma once

#include "MxBase/Runtime/Command.h"

namespace MxBase {

/// Fills `to` from elements that lie `byteStrides` apart. Zero strides repeat an element; negative ones reverse.
void CopyStrided(const std::byte* from, const Shape& byteStrides, const Tensor& to);

/// DeviceBackend's two kernels, for memory that the host can touch. Each is one object for the whole process.
const std::shared_ptr<const Kernel>& HostCopyKernel();
const std::shared_ptr<const Kernel>& HostFillKernel();

}  // namespace MxBase
