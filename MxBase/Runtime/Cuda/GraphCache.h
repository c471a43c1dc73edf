#pragma once

#include <list>
#include <map>

#include "MxBase/Runtime/Cuda/Dispatch.h"

namespace MxBase {

/// While one lives, no CUDA graph is recorded, and what lacks one is dispatched as usual. CUDA refuses a wait for the
/// whole GPU while any of its streams is recorded, in any mode and on any thread.
class RecordingPause {
 public:
  /// Waits for the recordings that are under way.
  RecordingPause();
  RecordingPause(const RecordingPause&) = delete;
  RecordingPause& operator=(const RecordingPause&) = delete;
  ~RecordingPause();
};

/// The CUDA graphs of one captured graph on one stream. Each run of commands that only queue work is a CUDA graph; the
/// commands between those runs are dispatched as usual. One thread uses it at a time.
class GraphCache {
 public:
  /// A CUDA graph has its addresses built in, so a run has one for each of its latest placements of tensors.
  static constexpr size_t kPlacements = 16;

  void Dispatch(std::span<const Command> commands, const GpuTarget& target);

 private:
  using Executable = CudaHandle<cudaGraphExec_t, cudaGraphExecDestroy>;
  struct Placed {
    std::vector<int64_t> placement;
    Executable graph;
  };

  /// Null if the run cannot be recorded now.
  cudaGraphExec_t GraphFor(std::span<const Command> run, std::list<Placed>& recent, int ordinal);

  /// By the run's first command and length; the latest first.
  std::map<std::pair<size_t, size_t>, std::list<Placed>> runs_;
  StreamHandle recorder_;  // Not the stream itself, on which other threads record events.
};

}  // namespace MxBase
