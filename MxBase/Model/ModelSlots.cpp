#include "MxBase/Model/ModelSlots.h"

#include <algorithm>
#include <latch>
#include <utility>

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

ModelSlots::ModelSlots(Compile compile, int mostSlots, Start start)
    : compile_(std::move(compile)), mostSlots_(mostSlots) {
  {
    const std::scoped_lock lock(mutex_);
    ++compiling_;
    if (start.inBackground) compilers_.emplace_back([this] { Grow(); });
    if (start.busy) StartGrowing();
  }
  if (start.inBackground) return;
  std::shared_ptr<const Kernel> first = compile_();
  const std::scoped_lock lock(mutex_);
  --compiling_;
  anyCompiled_ = true;
  free_.push_back(std::move(first));
}

std::shared_ptr<const Kernel> ModelSlots::TryLease() {
  std::unique_lock lock(mutex_);
  if (Hopeless()) throw Error(*failure_);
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
  if (!free_.empty() || Hopeless()) {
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
  std::optional<Error> failure;
  try {
    slot = compile_();
  } catch (...) {
    failure = CurrentError();
  }
  std::unique_lock lock(mutex_);
  --compiling_;
  if (!failure) {
    anyCompiled_ = true;
    lock.unlock();
    return Release(std::move(slot));
  }
  mostSlots_ = 0;
  failure_ = failure;
  if (anyCompiled_) Log(LogLevel::Warning, "going on with fewer copies of a model: {}", failure->what());
  if (!Hopeless()) return;
  const std::deque<std::function<void()>> waiting = std::exchange(waiting_, {});
  lock.unlock();
  for (const std::function<void()>& wake : waiting) wake();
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
