#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include "MxBase/Core/Seconds.h"

namespace MxBase {

/// Keeps a camera or a server connected, on a thread of its own: it tries again after every failure, with back-off.
class Connection {
 public:
  using Clock = std::chrono::steady_clock;

  /// Puts deadlines on an attempt's blocking calls. Thread-safe.
  class Control {
   public:
    /// For AVIOInterruptCB, with the Control as its argument.
    static int Interrupt(void* control);

    /// Calls from now on get this long in all. If they run out, the attempt fails with "COMPLAINT N s".
    void Allow(double seconds, const char* complaint);
    /// The time until then does not count against them.
    void Postpone(Clock::time_point time);
    /// A moment to say goodbye, even after Stop or a timeout.
    void AllowFarewell();
    /// Throws if a call was interrupted, which FFmpeg may have reported as something else, or not at all.
    void ThrowIfInterrupted() const;

    bool Stopped() const;
    /// False if Stop came first.
    bool SleepUntil(Clock::time_point time);

   private:
    friend class Connection;

    mutable std::mutex mutex_;
    std::condition_variable changed_;
    Clock::time_point deadline_ = Clock::time_point::max();
    double seconds_ = 0;
    const char* complaint_ = nullptr;
    std::optional<std::string> interruption_;
    std::optional<Clock::time_point> stoppedAt_;
    bool finished_ = false;
  };

  /// Returning ends the connection for good; throwing brings another attempt.
  using Attempt = std::function<void(Control&)>;
  using OnFailure = std::function<void(const std::string& reason)>;

  /// The thread may outlive this object, so both functions must own what they use.
  Connection(Attempt attempt, OnFailure onFailure);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  /// Waits until half a second after Stop, and then leaves the thread behind: nothing interrupts a name look-up.
  ~Connection();

  /// Does not block.
  void Stop();
  /// Fails the current attempt, for a reason that it cannot see itself.
  void Break(const std::string& reason);

 private:
  static void KeepTrying(Control& control, const Attempt& attempt, const OnFailure& onFailure);

  std::shared_ptr<Control> control_ = std::make_shared<Control>();
  std::thread thread_;
};

}  // namespace MxBase
