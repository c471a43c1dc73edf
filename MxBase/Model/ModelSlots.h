#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "MxBase/Core/Error.h"
#include "MxBase/Runtime/Command.h"

namespace MxBase {

/// Compiled copies of one model, each of which runs one inference at a time. When all are busy, as many again are
/// compiled, outside the worker pool. Thread-safe.
class ModelSlots {
 public:
  using Compile = std::function<std::shared_ptr<const Kernel>()>;

  struct Start {
    /// The second copy is compiled beside the first.
    bool busy = false;
    /// For a worker, which must not wait. If no copy compiles, TryLease throws.
    bool inBackground = false;
    /// Each gets its share of the cores, for an engine that borrows idle ones.
    int liveSources = 0;
  };

  /// Compiles the first copy, and throws if that fails.
  ModelSlots(Compile compile, int mostSlots, Start start = {false, false, 0});

  /// A free copy, or null. It is free again once the result, and so every command that holds it, has gone.
  std::shared_ptr<const Kernel> TryLease();
  /// Waits for one, so it is not for workers.
  std::shared_ptr<const Kernel> Lease();
  /// Calls `wake` once, from any thread, when TryLease is worth another try.
  void WhenFree(std::function<void()> wake);

 private:
  // These two need the mutex.
  bool Hopeless() const { return failure_ && !anyCompiled_ && compiling_ == 0; }
  void StartGrowing();
  void Grow();
  void Release(std::shared_ptr<const Kernel> slot);

  Compile compile_;
  std::mutex mutex_;
  int mostSlots_;
  int slots_ = 1;  ///< With those that are being compiled.
  int compiling_ = 0;
  bool anyCompiled_ = false;
  std::optional<Error> failure_;
  std::vector<std::shared_ptr<const Kernel>> free_;
  std::deque<std::function<void()>> waiting_;
  std::vector<std::jthread> compilers_;  // Last, so that they finish while the rest still exists.
};

struct SlotBudget {
  int slots;
  int threadsEach;
};

/// One single-threaded slot a core, unless that many copies of a large model would take too much memory.
SlotBudget BudgetSlots(int cores, size_t weightBytes);

}  // namespace MxBase
