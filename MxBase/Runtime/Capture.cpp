#include "MxBase/Runtime/Capture.h"

#include <algorithm>
#include <set>
#include <utility>

#include "MxBase/Core/Fail.h"

namespace MxBase {
namespace {

thread_local CaptureMode threadMode = CaptureMode::Global;

struct AllCaptures {
  std::mutex mutex;
  std::set<Capture*> captures;
};

AllCaptures& All() {
  static auto* all = new AllCaptures;  // Never destroyed: a static stream may outlive it otherwise.
  return *all;
}

}  // namespace

CaptureModeGuard::CaptureModeGuard(CaptureMode mode) : previous_(std::exchange(threadMode, mode)) {}

CaptureModeGuard::~CaptureModeGuard() {
  threadMode = previous_;
}

void CheckUnsafeCall(const char* what) {
  if (threadMode == CaptureMode::Relaxed) return;
  const std::scoped_lock lock(All().mutex);
  std::optional<std::string> refusal;
  for (Capture* capture : All().captures) {
    const std::scoped_lock captureLock(capture->mutex_);
    const bool own = capture->thread_ == std::this_thread::get_id();
    const bool forbids = own ? capture->mode_ != CaptureMode::Relaxed
                             : capture->mode_ == CaptureMode::Global && threadMode == CaptureMode::Global;
    if (capture->ended_ || !forbids) continue;
    refusal = fmt::format("{} is not allowed while {} thread captures a stream", what, own ? "this" : "another");
    if (!capture->invalidation_) capture->invalidation_ = refusal;
  }
  if (refusal) throw Error(ErrorCode::Capture, *refusal);
}

Capture::Capture(const void* origin, CaptureMode mode) : origin_(origin), mode_(mode) {
  const std::scoped_lock lock(All().mutex);
  All().captures.insert(this);
}

Capture::~Capture() {
  const std::scoped_lock lock(All().mutex);
  All().captures.erase(this);
}

CaptureStatus Capture::Status() const {
  const std::scoped_lock lock(mutex_);
  if (ended_) return CaptureStatus::None;
  return invalidation_ ? CaptureStatus::Invalidated : CaptureStatus::Active;
}

void Capture::Invalidate(const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  if (!invalidation_) invalidation_ = reason;
}

void Capture::Refuse(const std::string& reason) {
  Invalidate(reason);
  throw Error(ErrorCode::Capture, reason);
}

void Capture::ThrowIfInvalid() const {
  if (invalidation_) Fail(ErrorCode::Capture, "the capture was invalidated: {}", *invalidation_);
}

void Capture::Add(const void* stream, Command command) {
  const std::scoped_lock lock(mutex_);
  ThrowIfInvalid();
  commands_.push_back(std::move(command));
  ++frontiers_[stream][stream];
}

Capture::Frontier Capture::Record(const void* stream) {
  const std::scoped_lock lock(mutex_);
  ThrowIfInvalid();
  return frontiers_[stream];
}

void Capture::Wait(const void* stream, const Frontier& event) {
  const std::scoped_lock lock(mutex_);
  ThrowIfInvalid();
  Frontier& frontier = frontiers_[stream];
  for (const auto& [other, count] : event) frontier[other] = std::max(frontier[other], count);
}

std::vector<Command> Capture::End(const void* stream) {
  if (stream != origin_) Refuse("a capture must end on the stream that began it");
  std::vector<Command> commands;  // It outlasts the lock: a command may own a stream, whose end calls Abandon.
  const std::scoped_lock lock(mutex_);
  ended_ = true;
  commands.swap(commands_);
  ThrowIfInvalid();
  if (mode_ != CaptureMode::Relaxed && thread_ != std::this_thread::get_id()) {
    Fail(ErrorCode::Capture, "a capture that is not relaxed must end on the thread that began it");
  }
  Frontier& joined = frontiers_[origin_];
  for (auto& [member, frontier] : frontiers_) {
    if (joined[member] < frontier[member])
      Fail(ErrorCode::Capture, "a stream joined the capture, but the first one has not waited for all its work");
  }
  return commands;
}

void Capture::Abandon(const void* stream) {
  const std::scoped_lock lock(mutex_);
  ended_ |= stream == origin_;
}

}  // namespace MxBase
