#pragma once

#include <memory>
#include <vector>

#include "MxBase/Runtime/Tensor.h"

namespace MxBase {

class Stream;
struct Command;

/// As in CUDA, these say who may make *unsafe* calls during a capture: those that take effect at once, and so would be
/// missing from the graph. They are blocking copies, zeroed allocations, TrimPools and the loading of a module.
///
/// | the calling thread's mode | it is stopped by                                                   |
/// |---------------------------|--------------------------------------------------------------------|
/// | Global, the default       | its own captures that are not Relaxed, and any thread's Global ones |
/// | ThreadLocal               | its own captures that are not Relaxed                              |
/// | Relaxed                   | none                                                               |
///
/// A call that is stopped throws, and invalidates those captures.
enum class CaptureMode { Global, ThreadLocal, Relaxed };

enum class CaptureStatus { None, Active, Invalidated };

/// Sets this thread's mode until the scope ends.
class CaptureModeGuard {
 public:
  explicit CaptureModeGuard(CaptureMode mode);
  CaptureModeGuard(const CaptureModeGuard&) = delete;
  CaptureModeGuard& operator=(const CaptureModeGuard&) = delete;
  ~CaptureModeGuard();

 private:
  CaptureMode previous_;
};

/// The work that a stream has captured. It keeps its tensors alive. Copies refer to the same graph. Thread-safe.
class CapturedGraph {
 public:
  /// `replacement` stands in for `captured` and for the views inside it. It needs the same shape and type; it may have
  /// gaps between the indices of its first axis, unless there are such views.
  struct Rebinding {
    Tensor captured;
    Tensor replacement;
  };

  size_t CommandCount() const;

  /// Queues the work. Outputs that operators allocated, and that nobody held when the capture ended, are not shared
  /// between streams. So replays may run at once, if the other tensors that they write are rebound.
  void Replay(Stream& stream, const std::vector<Rebinding>& rebindings = {}) const;

 private:
  friend class Stream;
  struct Recording;
  CapturedGraph(const Device& device, std::vector<Command> commands);

  std::shared_ptr<const Recording> recording_;
};

}  // namespace MxBase
