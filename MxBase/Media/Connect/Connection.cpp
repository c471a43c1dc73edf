#include "MxBase/Media/Connect/Connection.h"

#include <algorithm>
#include <random>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Url.h"

namespace MxBase {
namespace {

using namespace std::chrono_literals;

constexpr double kFirstPause = 0.25;
constexpr double kLongestPause = 5;
// An attempt that lasted this long had worked, so the back-off starts over.
constexpr auto kSteady = 30s;

}  // namespace

int Connection::Control::Interrupt(void* control) {
  Control& self = *static_cast<Control*>(control);
  const std::scoped_lock lock(self.mutex_);
  if (Clock::now() < self.deadline_) return 0;
  if (!self.interruption_ && self.complaint_ != nullptr)
    self.interruption_ = fmt::format("{} {} s", self.complaint_, self.seconds_);
  return 1;
}

void Connection::Control::Allow(double seconds, const char* complaint) {
  const std::scoped_lock lock(mutex_);
  deadline_ = Clock::now() + ToDuration(stoppedAt_ || interruption_ ? 0 : seconds);
  seconds_ = seconds;
  complaint_ = complaint;
}

void Connection::Control::Postpone(Clock::time_point time) {
  const std::scoped_lock lock(mutex_);
  if (!stoppedAt_ && !interruption_) deadline_ = std::max(deadline_, time + ToDuration(seconds_));
}

void Connection::Control::AllowFarewell() {
  const std::scoped_lock lock(mutex_);
  deadline_ = Clock::now() + 200ms;
  complaint_ = nullptr;
}

void Connection::Control::ThrowIfInterrupted() const {
  const std::scoped_lock lock(mutex_);
  if (interruption_ || stoppedAt_) throw Error(ErrorCode::Timeout, interruption_.value_or("stopped"));
}

bool Connection::Control::Stopped() const {
  const std::scoped_lock lock(mutex_);
  return stoppedAt_.has_value();
}

bool Connection::Control::SleepUntil(Clock::time_point time) {
  std::unique_lock lock(mutex_);
  return !changed_.wait_until(lock, time, [this] { return stoppedAt_.has_value(); });
}

Connection::Connection(Attempt attempt, OnFailure onFailure)
    : thread_([control = control_, attempt = std::move(attempt), onFailure = std::move(onFailure)] {
        KeepTrying(*control, attempt, onFailure);
        const std::scoped_lock lock(control->mutex_);
        control->finished_ = true;
        control->changed_.notify_all();
      }) {}

void Connection::KeepTrying(Control& control, const Attempt& attempt, const OnFailure& onFailure) {
  std::minstd_rand random(std::random_device{}());
  for (double pause = kFirstPause;; pause = std::min(2 * pause, kLongestPause)) {
    const Clock::time_point start = Clock::now();
    try {
      return attempt(control);
    } catch (...) {
      std::unique_lock lock(control.mutex_);
      if (control.stoppedAt_) return;
      const std::string reason = control.interruption_.value_or(CurrentError().what());
      lock.unlock();
      onFailure(WithoutPasswords(reason));
    }
    if (Clock::now() - start > kSteady) pause = kFirstPause;
    // Cameras that went down together should not all come back in the same instant.
    if (!control.SleepUntil(Clock::now() + ToDuration(pause * std::uniform_real_distribution(0.75, 1.0)(random))))
      return;
    const std::scoped_lock lock(control.mutex_);
    control.interruption_.reset();
  }
}

Connection::~Connection() {
  Stop();
  std::unique_lock lock(control_->mutex_);
  const bool finished =
      control_->changed_.wait_until(lock, *control_->stoppedAt_ + 500ms, [this] { return control_->finished_; });
  lock.unlock();
  finished ? thread_.join() : thread_.detach();
}

void Connection::Stop() {
  const std::scoped_lock lock(control_->mutex_);
  if (control_->stoppedAt_) return;
  control_->stoppedAt_ = control_->deadline_ = Clock::now();
  control_->changed_.notify_all();
}

void Connection::Break(const std::string& reason) {
  const std::scoped_lock lock(control_->mutex_);
  control_->interruption_ = reason;
  control_->deadline_ = Clock::now();
}

}  // namespace MxBase
