#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "MxBase/Runtime/Cuda/Handles.h"

namespace MxBase {

/// A CUDA stream, and what its queued work needs. That is let go once the GPU has passed it, whether or not anyone
/// waits, so a block returns to its pool in the stream's order. Thread-safe.
class InFlight : public std::enable_shared_from_this<InFlight> {
 public:
  explicit InFlight(int ordinal) : ordinal_(ordinal), stream_(MakeStream(ordinal)) {}

  int Ordinal() const { return ordinal_; }
  cudaStream_t Get() const { return stream_.get(); }

  /// Call it after queuing the work that needs `owner`.
  void Keep(std::shared_ptr<const void> owner);
  /// A mark after all the work that has been kept, or null if that has been let go. If it throws, the GPU has failed.
  std::shared_ptr<const Mark> MarkEnd();
  /// When it returns, all that the GPU has passed has been let go, by this thread or by another.
  void Retire();

 private:
  struct Batch {
    std::shared_ptr<const Mark> end;
    std::vector<std::shared_ptr<const void>> owners;
  };

  bool Tend();

  int ordinal_;
  StreamHandle stream_;
  std::recursive_mutex retiring_;  // Held while owners are destroyed, which may run the application's code.
  std::mutex mutex_;
  std::vector<std::shared_ptr<const void>> unmarked_;  // An event after every launch would cost as much as the launch.
  std::deque<Batch> marked_;
  bool watched_ = false;
};

}  // namespace MxBase
