#include "MxBase/Runtime/Cuda/Dispatch.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Runtime/Cpu/StridedCopy.h"
#include "MxBase/Runtime/Cuda/CudaKernel.h"
#include "MxBase/Runtime/Cuda/Transfers.h"
#include "MxBase/Runtime/DeviceState.h"
#include "MxBase/Runtime/TensorStorage.h"

namespace MxBase {
namespace {

std::optional<int> GpuOf(const Tensor& tensor) {
  return tensor.Empty() ? std::nullopt : tensor.GetDevice().State().Backend().CudaOrdinal();
}

bool OnGpu(const Tensor& tensor) {
  return tensor.Memory() == MemoryKind::Device && GpuOf(tensor);
}

// From a GPU's pools, and so not borrowed: the GPU cannot reach pageable memory.
bool Reachable(const Tensor& tensor) {
  return GpuOf(tensor) && TensorInternals::StorageOf(tensor)->deferredBytes > 0;
}

bool IsTransfer(const Command& command) {
  return command.kernel == HostCopyKernel() || command.kernel == HostFillKernel();
}

bool GpuCanTransfer(const Command& command) {
  const Tensor& to = command.outputs[0];
  if (command.inputs.empty()) return OnGpu(to);
  const Tensor& from = command.inputs[0];
  return Reachable(from) && Reachable(to) && (OnGpu(from) || OnGpu(to));
}

// A wrong address would end CUDA for the whole process.
void CheckPlaces(const Command& command, int ordinal, bool takesHostMemory) {
  for (const auto* tensors : {&command.inputs, &command.outputs}) {
    for (const Tensor& tensor : *tensors) {
      if (tensor.Empty() || (OnGpu(tensor) ? GpuOf(tensor) == ordinal : takesHostMemory)) continue;
      Fail(ErrorCode::InvalidArgument, "a kernel was given {} {}", ToString(tensor.Desc()),
           OnGpu(tensor) ? "on another GPU; copy it through host memory"
                         : "in host memory; copy it to the device first");
    }
  }
}

Tensor PinnedLike(const Tensor& tensor) {
  return Tensor(tensor.Desc(), tensor.GetDevice(), {.memory = MemoryKind::Host});
}

// A command's twin in host memory.
class HostTwin {
 public:
  explicit HostTwin(const Command& command) : command_(command) {
    for (Tensor& input : command_.inputs) Replace(input, true, false);
    // A kernel may write only a part of its output.
    for (Tensor& output : command_.outputs) Replace(output, !IsTransfer(command), true);
    if (OnGpu(command_.workspace)) command_.workspace = PinnedLike(command_.workspace);
  }

  void Run(cudaStream_t stream) const {
    for (const Pair& pair : pairs_) {
      if (pair.read) QueueCopy(pair.original, pair.copy, stream);
    }
    if (cudaStreamQuery(stream) != cudaSuccess) {
      const Mark downloaded(stream);
      downloaded.Wait(std::nullopt);
      downloaded.ThrowIfFailed();
    }
    command_.kernel->Run(command_);
    for (const Pair& pair : pairs_) {
      if (pair.written) QueueCopy(pair.copy, pair.original, stream);
    }
  }

 private:
  struct Pair {
    Tensor original;
    Tensor copy;
    bool read = false;
    bool written = false;
  };

  // Work in place stays so.
  void Replace(Tensor& tensor, bool read, bool written) {
    if (!OnGpu(tensor)) return;
    auto pair = std::ranges::find_if(
        pairs_, [&](const Pair& other) { return TensorInternals::SameView(other.original, tensor); });
    if (pair == pairs_.end()) pair = pairs_.insert(pair, {tensor, PinnedLike(tensor)});
    pair->read |= read;
    pair->written |= written;
    tensor = pair->copy;
  }

  Command command_;
  std::vector<Pair> pairs_;
};

void RunOnHost(const Command& command, const GpuTarget& target) {
  const auto twin = std::make_shared<const HostTwin>(command);
  try {
    twin->Run(target.stream);
  } catch (...) {
    WarnIfCudaFailed(cudaStreamSynchronize(target.stream), "finish the copies for a kernel on the host");
    throw;
  }
  if (target.keeper != nullptr) return target.keeper->Keep(twin);
  CheckCuda(cudaStreamSynchronize(target.stream), "copy");
}

}  // namespace

bool OnlyQueues(const Command& command) {
  if (IsTransfer(command)) return GpuCanTransfer(command);
  const auto* kernel = dynamic_cast<const CudaKernel*>(command.kernel.get());
  return kernel != nullptr && kernel->CanBeCaptured();
}

void Dispatch(const Command& command, const GpuTarget& target) {
  const auto* kernel = dynamic_cast<const CudaKernel*>(command.kernel.get());
  CheckPlaces(command, target.ordinal, kernel == nullptr);
  if (kernel != nullptr) {
    const DeviceAccess access;
    cudaGetLastError();  // The application's, or an old one, is not this launch's.
    kernel->Launch(command, target.stream);
    // The others wait or call a library, which may leave an error behind that it has dealt with.
    if (kernel->CanBeCaptured()) CheckCuda(cudaGetLastError(), "launch a kernel");
  } else if (!IsTransfer(command) || !GpuCanTransfer(command)) {
    RunOnHost(command, target);
  } else if (command.inputs.empty()) {
    QueueFill(command.outputs[0], command.arguments.data(), target.stream);
  } else {
    QueueCopy(command.inputs[0], command.outputs[0], target.stream);
  }
}

}  // namespace MxBase
