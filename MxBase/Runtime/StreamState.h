#pragma once

#include <mutex>

#include "MxBase/Runtime/Backend.h"
#include "MxBase/Runtime/Capture.h"

namespace MxBase {

/// Launches that a stream holds back, so that they can be fused.
class HeldWork {
 public:
  virtual ~HeldWork() = default;
  /// Submits them, since `cause` must come after.
  virtual void Release(const char* cause) = 0;
};

/// What the handles to one stream share, above its back end.
struct StreamState {
  explicit StreamState(std::shared_ptr<StreamBackend> queue) : backend(std::move(queue)) {}
  StreamState(const StreamState&) = delete;
  StreamState& operator=(const StreamState&) = delete;
  ~StreamState() {
    if (capture) capture->Abandon(this);
  }

  /// Null unless it is capturing. It needs the mutex.
  Capture* Capturing() {
    if (capture && capture->Status() == CaptureStatus::None) capture.reset();
    return capture.get();
  }

  const std::shared_ptr<StreamBackend> backend;
  /// Recursive, because held work is released through the stream.
  std::recursive_mutex mutex;
  std::shared_ptr<Capture> capture;
  std::shared_ptr<HeldWork> held;
};

}  // namespace MxBase
