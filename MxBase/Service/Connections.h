#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "MxBase/Service/Http.h"

namespace MxBase::Service {

/// A client's socket. One thread reads and writes it.
class Connection final : public Sink {
 public:
  explicit Connection(int socket);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() override;

  /// What is read from now on must fit in `bytes`, and come within ten seconds. Otherwise Read gives -1.
  void Allow(size_t bytes);
  ssize_t Read(char* into, size_t size);
  bool Write(std::string_view bytes) override;
  bool Sleep(double seconds) override;
  /// Discards input for a moment, since closing with any unread could cost the client its last reply.
  void Linger();
  int LocalPort() const;

 private:
  friend class Connections;
  using Clock = std::chrono::steady_clock;

  bool Await(int events, Clock::time_point until) const;

  int socket_;
  std::string unread_;
  size_t position_ = 0;
  size_t allowance_ = 0;
  std::atomic<Clock::time_point> deadline_{Clock::now()};
  // The mutex of Connections guards these.
  bool streams_ = false;
  bool cut_ = false;
};

/// Gives each connection a thread. When there are too many, the one that has waited longest makes room, so idle and
/// slow clients cannot keep others out. Streams are spared, and may take half of the places.
class Connections {
 public:
  Connections() = default;
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;
  /// Cuts every connection, and waits for its thread.
  ~Connections();

  /// It closes the socket after `serve`. Only one thread may call it.
  void Add(int socket, std::function<void(Connection&)> serve);
  /// False if there are too many.
  bool BeginStream(Connection& connection);
  void EndStream(Connection& connection);

 private:
  struct Place {
    std::optional<Connection> connection;
    std::jthread thread;
  };

  void MakeRoom();

  std::mutex mutex_;
  size_t streams_ = 0;
  std::list<Place> places_;
};

}  // namespace MxBase::Service
