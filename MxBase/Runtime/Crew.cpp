#include "MxBase/Runtime/Crew.h"

#include <algorithm>
#include <chrono>

namespace MxBase {
namespace {

// False if it did not come to hold soon. Spinning any longer could keep the core from the thread that is waited for.
template <typename Condition>
bool SpinUntil(const Condition& holds) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point end = Clock::now() + std::chrono::microseconds(100);
  while (!holds()) {
    if (Clock::now() > end) return false;
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
  return true;
}

}  // namespace

struct Crew::Board {
  bool TakePart() {
    int count = untaken.load(std::memory_order_relaxed);
    while (count > 0 && !untaken.compare_exchange_weak(count, count - 1, std::memory_order_acquire)) continue;
    if (count == 0) return false;
    // The leader cannot post another job before this part has ended.
    call(job, count - 1);
    if (--unfinished == 0) unfinished.notify_one();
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
        const auto mustLeave = [&] { return !board->open || recalled.load(std::memory_order_relaxed); };
        while (SpinUntil([&] { return board->untaken > 0 || mustLeave(); }) && !mustLeave()) board->TakePart();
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
  if (SpinUntil([this] { return board_->unfinished == 0; })) return;
  for (int count = board_->unfinished; count > 0; count = board_->unfinished) board_->unfinished.wait(count);
}

void Crew::Dismiss() {
  board_->open = false;
}

}  // namespace MxBase
