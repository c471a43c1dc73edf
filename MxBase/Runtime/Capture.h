#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "MxBase/Runtime/CapturedGraph.h"
#include "MxBase/Runtime/Command.h"

namespace MxBase {

/// Throws, and invalidates the captures that forbid it, if this thread may make no unsafe call now. See CaptureMode.
void CheckUnsafeCall(const char* what);

/// One capture, from its beginning to its end. Streams join it by waiting for its events. Its commands are kept in the
/// order of their submission, which respects every event. Thread-safe.
class Capture {
 public:
  /// For each stream, how many of its commands come before some point.
  using Frontier = std::map<const void*, size_t>;

  Capture(const void* origin, CaptureMode mode);
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture();

  /// None once it has ended.
  CaptureStatus Status() const;
  void Invalidate(const std::string& reason);
  /// Invalidates it, and throws.
  [[noreturn]] void Refuse(const std::string& reason);

  /// These throw if it is invalidated.
  void Add(const void* stream, Command command);
  Frontier Record(const void* stream);
  void Wait(const void* stream, const Frontier& event);

  /// Ends it even if it throws, unless `stream` did not begin it.
  std::vector<Command> End(const void* stream);
  /// Ends it if `stream`, which is going away, began it.
  void Abandon(const void* stream);

 private:
  friend void CheckUnsafeCall(const char* what);

  void ThrowIfInvalid() const;

  const void* origin_;
  CaptureMode mode_;
  std::thread::id thread_ = std::this_thread::get_id();
  mutable std::mutex mutex_;
  bool ended_ = false;
  std::optional<std::string> invalidation_;
  std::vector<Command> commands_;
  std::map<const void*, Frontier> frontiers_;
};

}  // namespace MxBase
