#include "MxBase/Ops/Gpu/JobKernel.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/Runtime/Cuda/CudaKernel.h"
#include "MxBase/Runtime/DeviceState.h"
#include "MxBase/SingleOp/Gpu.h"

namespace MxBase::Gpu {
namespace {

template <typename Function>
void ForEachIndex(Dim extents, const Function& function) {
  for (int z = 0; z < extents.z; ++z) {
    for (int y = 0; y < extents.y; ++y) {
      for (int x = 0; x < extents.x; ++x) function(Dim{x, y, z});
    }
  }
}

template <typename Kind>
void RunEveryThread(const Kind& job) {
  const Grid grid = job.LaunchGrid();
  if (std::min({grid.blocks.x, grid.blocks.y, grid.blocks.z}) < 1 ||
      std::max(grid.blocks.y, grid.blocks.z) > kMostBlocksDown ||
      grid.threads.x * grid.threads.y * grid.threads.z > kBlockThreads) {
    Fail(ErrorCode::InvalidArgument, "a GPU would refuse a grid of {}x{}x{} blocks", grid.blocks.x, grid.blocks.y,
         grid.blocks.z);
  }
  ForEachIndex(grid.blocks, [&](Dim block) { ForEachIndex(grid.threads, [&](Dim thread) { job({block, thread}); }); });
}

class HostJobKernel final : public EmulatedGpuKernel {
 public:
  explicit HostJobKernel(JobBinder bind) : bind_(std::move(bind)) {}

  void Run(const Command& command) const override {
    if (!command.outputs[0].Empty()) std::visit([](const auto& job) { RunEveryThread(job); }, bind_(command));
  }

 private:
  JobBinder bind_;
};

#ifdef MXBASE_WITH_CUDA
class CudaJobKernel final : public CudaKernel {
 public:
  explicit CudaJobKernel(JobBinder bind) : bind_(std::move(bind)) {}

  void Launch(const Command& command, CUstream_st* stream) const override {
    if (!command.outputs[0].Empty()) LaunchJob(bind_(command), stream);
  }

 private:
  JobBinder bind_;
};
#endif

}  // namespace

Offer OfferJob(JobBinder bind) {
#ifdef MXBASE_WITH_CUDA
  if (Device::Current().State().Backend().CudaOrdinal()) return {std::make_shared<CudaJobKernel>(std::move(bind))};
#endif
  return {std::make_shared<HostJobKernel>(std::move(bind))};
}

}  // namespace MxBase::Gpu
