#include "MxBase/Runtime/Cuda/Handles.h"

#include <cudaTypedefs.h>

#include <thread>

#include "MxBase/Core/Log.h"

namespace MxBase {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Waking a sleeping thread takes longer than most small kernels run.
constexpr auto kSpin = 100us;

// The runtime cannot tell "GPU 0" from "none yet", and going back to GPU 0 would start a context on it.
struct ContextCalls {
  ContextCalls() {
    Find("cuCtxGetCurrent", get);
    Find("cuCtxSetCurrent", set);
  }

  template <typename Function>
  static void Find(const char* name, Function& function) {
    void* address = nullptr;
    WarnIfCudaFailed(cudaGetDriverEntryPointByVersion(name, &address, 4000, cudaEnableDefault), "find a driver call");
    function = reinterpret_cast<Function>(address);
  }

  PFN_cuCtxGetCurrent_v4000 get = nullptr;
  PFN_cuCtxSetCurrent_v4000 set = nullptr;
};

const ContextCalls& Contexts() {
  static const ContextCalls calls;
  return calls;
}

}  // namespace

StreamHandle MakeStream(int ordinal) {
  const GpuScope scope(ordinal);
  CheckCuda(cudaSetDevice(ordinal), "start the GPU");
  cudaStream_t stream = nullptr;
  CheckCuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return StreamHandle(stream);
}

CUctx_st* CurrentCudaContext() noexcept {
  const ContextCalls& calls = Contexts();
  CUcontext context = nullptr;
  return calls.get != nullptr && calls.set != nullptr && calls.get(&context) == CUDA_SUCCESS ? context : nullptr;
}

GpuScope::GpuScope(int ordinal) noexcept : previous_(CurrentCudaContext()) {
  WarnIfCudaFailed(cudaSetDevice(ordinal), "choose the GPU");
}

GpuScope::~GpuScope() {
  if (previous_ != nullptr && Contexts().set(previous_) != CUDA_SUCCESS)
    Log(LogLevel::Debug, "CUDA cannot go back to this thread's earlier context");
}

Mark::Mark(cudaStream_t stream) {
  cudaEvent_t event = nullptr;
  CheckCuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming | cudaEventBlockingSync), "create an event");
  event_.reset(event);
  CheckCuda(cudaEventRecord(event, stream), "record an event");
}

bool Mark::Passed() const {
  return cudaEventQuery(Get()) != cudaErrorNotReady;
}

bool Mark::Wait(Deadline deadline) const {
  const Clock::time_point start = Clock::now();
  while (!Passed()) {
    const Clock::time_point now = Clock::now();
    if (deadline && now >= *deadline) return false;
    if (now - start < kSpin) continue;
    // Its failure is for ThrowIfFailed. CUDA has no wait with a time limit, so that kind polls, ever more rarely.
    if (!deadline) return cudaEventSynchronize(Get()) != cudaErrorNotReady;
    std::this_thread::sleep_for(std::min<Clock::duration>({(now - start) / 8, 1ms, *deadline - now}));
  }
  return true;
}

void Mark::ThrowIfFailed() const {
  CheckCuda(cudaEventQuery(Get()), "finish the stream's work");
}

}  // namespace MxBase
