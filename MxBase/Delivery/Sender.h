#pragma once

#include <filesystem>
#include <stop_token>

#include "MxBase/Delivery/Courier.h"

namespace MxBase {

/// Delivers messages at least once and in order, through an outbox, on a thread of its own. Thread-safe.
class Sender {
 public:
  struct Options {
    std::string name;    ///< Opens each line of the log.
    std::string server;  ///< As it may be shown.
    std::filesystem::path outbox;
    int64_t mostBytes = 0;
    /// How long a message may fail before the others go first.
    double patienceSeconds = 0;
    Courier::Maker connect;
  };

  struct Outcome {
    int64_t waiting = 0;
    int64_t dropped = 0;
    int64_t refused = 0;
  };

  /// Opens the outbox, and starts on what an earlier run left in it.
  explicit Sender(Options options);
  Sender(const Sender&) = delete;
  Sender& operator=(const Sender&) = delete;
  ~Sender();

  /// Waits for the disk, but never for the network.
  void Add(const std::vector<Message>& messages);
  /// Returns once the outbox is empty, at `deadline`, or on `stop`.
  void Drain(Connection::Clock::time_point deadline, const std::stop_token& stop = {});
  /// Does not wait for the network. A message that is under way stays in the outbox.
  Outcome Close();

 private:
  class State;

  std::shared_ptr<State> state_;
  Connection connection_;
};

}  // namespace MxBase
