#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "MxBase/Core/SerialQueue.h"
#include "MxBase/Runtime/Command.h"

namespace MxBase {

/// Compiled copies of one model, each of which runs one inference at a time. More are compiled, outside the worker
/// pool, when all are busy. Thread-safe.
class ModelSlots {
 public:
  using Compile = std::function<std::shared_ptr<const Kernel>()>;

  /// Compiles the first copy, and throws if that fails.
  ModelSlots(Compile compile, int mostSlots);

  /// A free copy, or null. It is free again once the result, and so every command that holds it, has gone.
  std::shared_ptr<const Kernel> TryLease();
  /// Calls `wake` once, from any thread, when TryLease is worth another try.
  void WhenFree(std::function<void()> wake);

 private:
  void Grow();
  void Release(std::shared_ptr<const Kernel> slot);

  Compile compile_;
  std::mutex mutex_;
  int stillToCompile_;
  bool compiling_ = false;
  std::vector<std::shared_ptr<const Kernel>> free_;
  std::deque<std::function<void()>> waiting_;
  SerialQueue compiler_;  // Last, so that it finishes while the rest still exists.
};

struct SlotBudget {
  int slots;
  int threadsEach;
};

/// One single-threaded slot a core, unless that many copies of a large model would take too much memory.
SlotBudget BudgetSlots(int cores, size_t weightBytes);

}  // namespace MxBase
