#pragma once

#include <memory>
#include <type_traits>

#include "MxBase/Runtime/Backend.h"
#include "MxBase/Runtime/Cuda/CudaStatus.h"

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's own name.
struct CUctx_st;

// Owners of CUDA's objects.
namespace MxBase {

template <auto Destroy>
struct CudaDeleter {
  template <typename T>
  void operator()(T* object) const {
    WarnIfCudaFailed(Destroy(object), "destroy one of its objects");
  }
};

template <typename Pointer, auto Destroy>
using CudaHandle = std::unique_ptr<std::remove_pointer_t<Pointer>, CudaDeleter<Destroy>>;

using StreamHandle = CudaHandle<cudaStream_t, cudaStreamDestroy>;

/// It does not wait for CUDA's default stream.
StreamHandle MakeStream(int ordinal);

/// This thread's, or null if it has none.
CUctx_st* CurrentCudaContext() noexcept;

/// Makes a GPU this thread's current one, and puts back what the application had chosen. It does not throw, since
/// clean-up needs it too; a GPU that cannot be chosen fails the calls that follow.
class GpuScope {
 public:
  explicit GpuScope(int ordinal) noexcept;
  GpuScope(const GpuScope&) = delete;
  GpuScope& operator=(const GpuScope&) = delete;
  ~GpuScope();

 private:
  CUctx_st* previous_;
};

/// The point that a stream's queued work has reached. Its GPU must be current when it is made. Thread-safe.
class Mark {
 public:
  explicit Mark(cudaStream_t stream);

  cudaEvent_t Get() const { return event_.get(); }
  /// True too once the GPU has failed.
  bool Passed() const;
  /// False if the deadline came first.
  bool Wait(Deadline deadline) const;
  void ThrowIfFailed() const;

 private:
  CudaHandle<cudaEvent_t, cudaEventDestroy> event_;
};

}  // namespace MxBase
