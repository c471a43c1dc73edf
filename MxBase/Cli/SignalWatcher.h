#pragma once

#include <functional>
#include <thread>
#include <utility>
#include <vector>

namespace MxBase::Cli {

/// Calls `onSignal`, on a thread of its own, at the first SIGINT, SIGTERM, SIGHUP or SIGPIPE. A second Ctrl-C ends the
/// process at once. Only one may exist.
class SignalWatcher {
 public:
  explicit SignalWatcher(std::function<void()> onSignal);
  SignalWatcher(const SignalWatcher&) = delete;
  SignalWatcher& operator=(const SignalWatcher&) = delete;
  ~SignalWatcher();

  /// The signal's number, or 0.
  static int Caught();

 private:
  std::vector<std::pair<int, void (*)(int)>> replaced_;
  std::thread thread_;
};

}  // namespace MxBase::Cli
