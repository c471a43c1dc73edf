#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "MxBase/Runtime/CapturedGraph.h"

namespace MxBase {

class EventBackend;
class StreamBackend;
struct StreamState;

/// A point in a stream's work.
class Event {
 public:
  /// Whether the work before it has ended, well or badly.
  bool Done() const;
  /// Waits for that work and throws its failure. When the time runs out it throws Timeout and cancels nothing.
  void Synchronize() const;
  void Synchronize(std::chrono::nanoseconds limit) const;

 private:
  friend class Stream;
  explicit Event(std::shared_ptr<EventBackend> backend) : backend_(std::move(backend)) {}

  std::shared_ptr<EventBackend> backend_;
};

/// Runs commands in order, without blocking the caller. Copies refer to the same stream. Thread-safe.
///
/// Queued work keeps its tensors alive, and finishes even if the stream is destroyed. The first failure sticks: later
/// commands are skipped, streams that wait for its events fail too, and every wait throws it until ClearFailure.
class Stream {
 public:
  explicit Stream(const Device& device = Device::Current());

  const Device& GetDevice() const { return device_; }

  /// The two must have the same shape and type, and must not overlap. Either may be strided or in host memory.
  void Copy(const Tensor& from, const Tensor& to);
  /// Rounds and saturates `value` to the tensor's type.
  void Fill(const Tensor& tensor, double value);
  /// Runs `function` on a worker, so it should not block. What it throws fails the stream.
  void Call(std::function<void()> function);

  Event Record();
  /// Later commands wait for `event`. The caller does not.
  void Wait(const Event& event);

  /// Waits for the work queued so far. When the time runs out it throws Timeout, and cancels and frees nothing.
  void Synchronize();
  void Synchronize(std::chrono::nanoseconds limit);
  /// Waits for the work queued so far, then forgets any failure.
  void ClearFailure();

  /// From here on its work is recorded, not run. Other streams join the capture by waiting for its events, and this one
  /// must wait for theirs before the end. Waiting on the host for any of them invalidates the capture, as does waiting
  /// for an event from outside it. All that is queued on an invalidated stream throws.
  void BeginCapture(CaptureMode mode = CaptureMode::Global);
  /// Throws if the capture was invalidated; the streams work as before in either case.
  CapturedGraph EndCapture();
  CaptureStatus GetCaptureStatus() const;

  /// For the library's own use. The command's workspace is allocated here.
  void Submit(Command command);
  StreamState& State() const { return *state_; }

 private:
  friend class StreamLease;
  Stream(Device device, std::shared_ptr<StreamBackend> backend);

  Device device_;
  std::shared_ptr<StreamState> state_;
};

}  // namespace MxBase
