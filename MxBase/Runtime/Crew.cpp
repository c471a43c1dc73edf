#include "MxBase/Runtime/Crew.h"

namespace MxBase {
namespace {

// After a while it gives way, in case the thread that it waits for needs this core.
void Spin(int& turns) {
  if (++turns > 2000) return std::this_thread::yield();
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

}  // namespace

struct Crew::Board {
  bool TakePart() {
    int count = untaken.load(std::memory_order_relaxed);
    while (count > 0 && !untaken.compare_exchange_weak(count, count - 1, std::memory_order_acquire)) continue;
    if (count == 0) return false;
    // The leader cannot post another job before this part has ended.
    call(job, count - 1);
    unfinished.fetch_sub(1, std::memory_order_release);
    return true;
  }

  std::atomic<bool> open = false;
  std::atomic<int> helpers = 0;
  std::atomic<int> untaken = 0;
  std::atomic<int> unfinished = 0;
  const void* job = nullptr;
  void (*call)(const void*, int) = nullptr;
};

Crew::Crew()
    : board_(std::make_shared<Board>()),
      help_(std::make_shared<const WorkerPool::Errand>([board = board_](const std::atomic<bool>& recalled) {
        for (int turns = 0; board->open && !recalled.load(std::memory_order_relaxed); Spin(turns)) {
          if (board->TakePart()) turns = 0;
        }
        --board->helpers;
      })) {}

int Crew::Recruit(const WorkerPool& pool, int most) {
  if (!board_->open) board_->open = true;
  while (board_->helpers + 1 < most && pool.Lend(help_)) ++board_->helpers;
  return std::max(board_->helpers.load(), 0) + 1;
}

void Crew::Share(int parts, const void* job, void (*call)(const void*, int)) {
  board_->job = job;
  board_->call = call;
  board_->unfinished.store(parts, std::memory_order_relaxed);
  board_->untaken.store(parts, std::memory_order_release);
  while (board_->TakePart()) continue;
  for (int turns = 0; board_->unfinished.load(std::memory_order_acquire) > 0;) Spin(turns);
}

void Crew::Dismiss() {
  board_->open = false;
}

}  // namespace MxBase
