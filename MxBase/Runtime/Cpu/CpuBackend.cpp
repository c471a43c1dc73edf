#include "MxBase/Runtime/Cpu/CpuBackend.h"

#include <hwy/targets.h>

#include <cstdlib>
#include <cstring>

#include "MxBase/Runtime/Cpu/CheckingStream.h"
#include "MxBase/Runtime/Cpu/Cores.h"
#include "MxBase/Runtime/Cpu/CpuModule.h"
#include "MxBase/Runtime/Cpu/CpuStream.h"
#include "MxBase/Runtime/Cpu/StridedCopy.h"
#include "MxBase/Runtime/TensorStorage.h"

namespace MxBase {
namespace {

class CpuBackend final : public DeviceBackend {
 public:
  CpuBackend(const WorkerPool& workers, bool checking)
      : checking_(checking), post_(workers.GetPoster()), workers_(workers.Count()) {}

  std::string Name() const override { return "cpu"; }
  std::string Description() const override {
    static const std::string model = ProcessorName();
    return model + " with " + hwy::TargetName(hwy::SupportedAndGeneratedTargets().front()) + " kernels";
  }

  void* Allocate(size_t bytes, MemoryKind) override { return std::aligned_alloc(kAlignment, bytes); }
  void Free(void* memory, MemoryKind) override { std::free(memory); }
  void Issue(void* memory, size_t bytes) override {
    if (checking_) std::memset(memory, 0xFF, bytes);  // NaN, in both kinds of float.
  }
  void Zero(void* memory, size_t bytes) override { std::memset(memory, 0, bytes); }
  void CopyNow(const Tensor& from, const Tensor& to) override {
    const DeviceAccess access;
    CopyStrided(from.Data(), from.ByteStrides(), to);
  }
  std::shared_ptr<const Kernel> CopyKernel() const override { return HostCopyKernel(); }
  std::shared_ptr<const Kernel> FillKernel() const override { return HostFillKernel(); }
  std::shared_ptr<ModuleBackend> LoadModule(std::span<const std::byte> binary) override {
    return std::make_shared<CpuModule>(binary);
  }
  int ConcurrentBlocks() const override { return workers_; }
  std::shared_ptr<const Kernel> ModuleKernel(const std::shared_ptr<const ModuleBackend>& module, size_t entry,
                                             const LaunchConfig& config) const override {
    return MakeCpuLaunch(module, entry, config, post_, workers_);
  }
  std::shared_ptr<StreamBackend> CreateStream(StreamStart start) override {
    if (!checking_) return MakeCpuStream(post_, start);
    return MakeCheckingStream(MakeCpuStream(post_, start), {HostCopyKernel().get(), HostFillKernel().get()});
  }

 private:
  bool checking_;
  WorkerPool::Poster post_;
  int workers_;
};

}  // namespace

std::unique_ptr<DeviceBackend> MakeCpuBackend(const WorkerPool& workers, bool checking) {
  return std::make_unique<CpuBackend>(workers, checking);
}

}  // namespace MxBase
