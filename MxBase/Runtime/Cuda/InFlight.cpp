#include "MxBase/Runtime/Cuda/InFlight.h"

#include <utility>

#include "MxBase/Core/Error.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Runtime/Cuda/Watcher.h"

namespace MxBase {

void InFlight::Keep(std::shared_ptr<const void> owner) {
  const std::scoped_lock lock(mutex_);
  unmarked_.push_back(std::move(owner));
  if (!std::exchange(watched_, true)) WatchUntil([self = shared_from_this()] { return self->Tend(); });
}

std::shared_ptr<const Mark> InFlight::MarkEnd() {
  const std::scoped_lock lock(mutex_);
  if (!unmarked_.empty()) {
    const GpuScope scope(ordinal_);
    // If no mark can be made, the batch stays without one. A GPU that has failed runs nothing more.
    marked_.push_back({nullptr, std::exchange(unmarked_, {})});
    marked_.back().end = std::make_shared<Mark>(Get());
  }
  return marked_.empty() ? nullptr : marked_.back().end;
}

void InFlight::Retire() {
  const std::scoped_lock retiring(retiring_);
  while (true) {
    Batch passed;
    const std::scoped_lock lock(mutex_);
    if (marked_.empty()) return;
    const std::shared_ptr<const Mark>& end = marked_.front().end;
    if (end ? !end->Passed() : cudaStreamQuery(Get()) == cudaErrorNotReady) return;
    passed = std::move(marked_.front());
    marked_.pop_front();
  }
}

bool InFlight::Tend() {
  try {
    MarkEnd();
  } catch (const Error& error) {
    Log(LogLevel::Debug, "{}", error.what());  // The next wait reports it.
  }
  Retire();
  const std::scoped_lock lock(mutex_);
  watched_ = !unmarked_.empty() || !marked_.empty();
  return !watched_;
}

}  // namespace MxBase
