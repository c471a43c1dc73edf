#include "MxBase/Model/ModelSlots.h"

#include <algorithm>
#include <latch>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Log.h"

namespace MxBase {

SlotBudget BudgetSlots(int cores, size_t weightBytes) {
  constexpr size_t kBytesForAllCopies = size_t{1} << 30;
  const auto affordable =
      static_cast<int>(std::clamp<size_t>(kBytesForAllCopies / std::max<size_t>(weightBytes, 1), 1, cores));
  const int threadsEach = (cores + affordable - 1) / affordable;
  return {cores / threadsEach, threadsEach};
}

ModelSlots::ModelSlots(Compile compile, int mostSlots, bool busy)
    : compile_(std::move(compile)), mostSlots_(mostSlots) {
  if (const std::scoped_lock lock(mutex_); busy) StartGrowing();
  Release(compile_());
}

std::shared_ptr<const Kernel> ModelSlots::TryLease() {
  std::unique_lock lock(mutex_);
  if (free_.empty()) return nullptr;
  std::shared_ptr<const Kernel> slot = std::move(free_.back());
  free_.pop_back();
  lock.unlock();
  const Kernel* kernel = slot.get();
  return {kernel, [this, slot = std::move(slot)](const Kernel*) mutable { Release(std::move(slot)); }};
}

std::shared_ptr<const Kernel> ModelSlots::Lease() {
  while (true) {
    if (std::shared_ptr<const Kernel> slot = TryLease()) return slot;
    const auto woken = std::make_shared<std::latch>(1);
    WhenFree([woken] { woken->count_down(); });
    woken->wait();
  }
}

void ModelSlots::WhenFree(std::function<void()> wake) {
  std::unique_lock lock(mutex_);
  if (!free_.empty()) {
    lock.unlock();
    return wake();
  }
  waiting_.push_back(std::move(wake));
  if (compiling_ == 0) StartGrowing();
}

void ModelSlots::StartGrowing() {
  for (const int target = std::min(2 * slots_, mostSlots_); slots_ < target; ++slots_, ++compiling_)
    compilers_.emplace_back([this] { Grow(); });
}

void ModelSlots::Grow() {
  std::shared_ptr<const Kernel> slot;
  try {
    slot = compile_();
  } catch (...) {
    Log(LogLevel::Warning, "going on with fewer copies of a model: {}", CurrentError().what());
  }
  {
    const std::scoped_lock lock(mutex_);
    --compiling_;
    if (!slot) mostSlots_ = 0;
  }
  if (slot) Release(std::move(slot));
}

void ModelSlots::Release(std::shared_ptr<const Kernel> slot) {
  std::unique_lock lock(mutex_);
  free_.push_back(std::move(slot));
  if (waiting_.empty()) return;
  const std::function<void()> wake = std::move(waiting_.front());
  waiting_.pop_front();
  lock.unlock();
  wake();
}

}  // namespace MxBase
