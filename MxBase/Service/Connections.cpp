#include "MxBase/Service/Connections.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Core/Seconds.h"

namespace MxBase::Service {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostConnections = 256;
constexpr size_t kMostStreams = kMostConnections / 2;
constexpr size_t kBlock = 4096;

bool IsTransient() {
  return errno == EINTR || errno == EAGAIN;
}

}  // namespace

Connection::Connection(int socket) : socket_(socket) {
  const int on = 1;
  setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  // Otherwise the kernel would queue seconds of old pictures for a slow client.
  const int mostUnsent = 32 * 1024;
  setsockopt(socket_, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &mostUnsent, sizeof mostUnsent);
  Allow(0);
}

Connection::~Connection() {
  close(socket_);
}

bool Connection::Await(int events, Clock::time_point until) const {
  pollfd watched{socket_, static_cast<int16_t>(events), 0};
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(until - Clock::now()).count();
    const int ready = left < 0 ? 0 : poll(&watched, 1, static_cast<int>(left));
    if (ready >= 0 || errno != EINTR) return ready > 0;
  }
}

void Connection::Allow(size_t bytes) {
  allowance_ = bytes;
  deadline_ = Clock::now() + 10s;
}

ssize_t Connection::Read(char* into, size_t size) {
  if (allowance_ == 0) return -1;
  while (position_ == unread_.size()) {
    if (!Await(POLLIN, deadline_)) return -1;
    std::array<char, kBlock> block{};
    const ssize_t count = recv(socket_, block.data(), block.size(), MSG_DONTWAIT);
    if (count < 0 && IsTransient()) continue;
    if (count <= 0) return -1;
    unread_.assign(block.data(), count);
    position_ = 0;
  }
  const size_t count = unread_.copy(into, std::min(size, allowance_), position_);
  position_ += count;
  allowance_ -= count;
  return static_cast<ssize_t>(count);
}

bool Connection::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = send(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (!IsTransient() || !Await(POLLOUT, Clock::now() + 30s)) {
      return false;
    }
  }
  return true;
}

bool Connection::Sleep(double seconds) {
  return !Await(POLLRDHUP, Clock::now() + ToDuration(seconds));
}

void Connection::Linger() {
  shutdown(socket_, SHUT_WR);
  const Clock::time_point until = Clock::now() + 2s;
  std::array<char, kBlock> block{};
  while (Await(POLLIN, until) && recv(socket_, block.data(), block.size(), MSG_DONTWAIT) > 0) {
  }
}

int Connection::LocalPort() const {
  sockaddr_in6 address{};  // The port has the same place in both families.
  socklen_t size = sizeof address;
  getsockname(socket_, reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

Connections::~Connections() {
  {
    const std::scoped_lock lock(mutex_);
    for (const Place& place : places_) {
      if (place.connection) shutdown(place.connection->socket_, SHUT_RDWR);
    }
  }
  places_.clear();
}

void Connections::MakeRoom() {
  size_t open = 0;
  Connection* oldest = nullptr;
  for (Place& place : places_) {
    if (!place.connection || place.connection->cut_) continue;
    ++open;
    Connection& connection = *place.connection;
    if (!connection.streams_ && (oldest == nullptr || connection.deadline_.load() < oldest->deadline_.load()))
      oldest = &connection;
  }
  if (open < kMostConnections || oldest == nullptr) return;
  oldest->cut_ = true;
  shutdown(oldest->socket_, SHUT_RDWR);
}

void Connections::Add(int socket, std::function<void(Connection&)> serve) {
  const std::scoped_lock lock(mutex_);
  places_.remove_if([](const Place& place) { return !place.connection; });
  MakeRoom();
  Place& place = places_.emplace_back();
  Connection& connection = place.connection.emplace(socket);
  try {
    place.thread = std::jthread([this, &place, &connection, serve = std::move(serve)] {
      try {
        serve(connection);
      } catch (...) {
        Log(LogLevel::Warning, "a connection failed: {}", CurrentError().what());
      }
      const std::scoped_lock closing(mutex_);
      streams_ -= connection.streams_ ? 1 : 0;
      place.connection.reset();
    });
  } catch (const std::system_error& error) {
    Log(LogLevel::Warning, "cannot serve a connection: {}", error.what());
    places_.pop_back();
  }
}

bool Connections::BeginStream(Connection& connection) {
  const std::scoped_lock lock(mutex_);
  if (streams_ >= kMostStreams) return false;
  ++streams_;
  return connection.streams_ = true;
}

void Connections::EndStream(Connection& connection) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(connection.streams_, false)) --streams_;
}

}  // namespace MxBase::Service
