#pragma once

#include <memory>

#include "MxBase/Runtime/WorkerPool.h"

namespace MxBase {

/// Shares a series of short jobs with a pool's idle workers. They spin briefly between the jobs, and leave when none
/// comes or the pool has a task for them, so a busy machine loses nothing. One thread at a time leads it.
class Crew {
 public:
  Crew();

  /// Takes on idle workers until there are `most` with the caller. Gives how many there are.
  int Recruit(const WorkerPool& pool, int most);
  /// Calls `job(part)`, which must not throw, once for each part, and returns when all have ended.
  template <typename Job>
  void Share(int parts, const Job& job) {
    Share(parts, &job, [](const void* erased, int part) { (*static_cast<const Job*>(erased))(part); });
  }
  void Dismiss();

 private:
  struct Board;
  void Share(int parts, const void* job, void (*call)(const void*, int));

  std::shared_ptr<Board> board_;
  std::shared_ptr<const WorkerPool::Errand> help_;
};

}  // namespace MxBase
