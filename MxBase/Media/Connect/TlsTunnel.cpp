#include "MxBase/Media/Connect/TlsTunnel.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <list>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Log.h"

namespace MxBase {
namespace {

using Clock = Connection::Clock;

constexpr size_t kMostLinks = 8;
constexpr int kPollMilliseconds = 100;
constexpr auto kFarewell = std::chrono::milliseconds(200);
constexpr auto kLongestHandshake = std::chrono::seconds(10);

// Bytes that have come in on one side and not yet gone out on the other.
struct Pipe {
  /// Moves what it can without waiting. False once either side is over.
  template <typename Read, typename Write>
  bool Pump(const Read& read, const Write& write) {
    while (true) {
      const std::optional<size_t> count = waiting.empty() ? read(std::span(buffer)) : write(waiting);
      if (!count || *count == 0) return count.has_value();
      waiting = waiting.empty() ? std::span(buffer).first(*count) : waiting.subspan(*count);
    }
  }

  std::array<char, 16384> buffer{};
  std::span<const char> waiting;
};

std::optional<size_t> Outcome(ssize_t count) {
  if (count > 0) return count;
  return count < 0 && (errno == EAGAIN || errno == EINTR) ? std::optional<size_t>(0) : std::nullopt;
}

}  // namespace

class TlsTunnel::Link {
 public:
  Link(int local, TlsSession session) : local_(local), session_(std::move(session)) {
    const int on = 1;
    setsockopt(local_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link() { close(local_); }

  bool Pump() {
    const bool up = up_.Pump([&](auto bytes) { return Outcome(recv(local_, bytes.data(), bytes.size(), 0)); },
                             [&](auto bytes) { return session_.Send(bytes); });
    return down_.Pump([&](auto bytes) { return session_.Receive(bytes); },
                      [&](auto bytes) { return Outcome(send(local_, bytes.data(), bytes.size(), MSG_NOSIGNAL)); }) &&
           up;
  }

  void AddWaits(std::vector<pollfd>& waits) const {
    const auto events = [](const Pipe& in, const Pipe& out) {
      return static_cast<short>((in.waiting.empty() ? POLLIN : 0) | (out.waiting.empty() ? 0 : POLLOUT));
    };
    // A socket that has hung up would end every wait.
    if (const short wanted = events(up_, down_); wanted != 0) waits.push_back({local_, wanted, 0});
    if (const short wanted = events(down_, up_); wanted != 0) waits.push_back({session_.Socket(), wanted, 0});
  }

 private:
  int local_;
  TlsSession session_;
  Pipe up_;
  Pipe down_;
};

TlsTunnel::TlsTunnel(const Url& server, int usualPort, Trust trust, Connection::Control& control)
    : address_(server.Port() ? server.host : fmt::format("{}:{}", server.host, usualPort)), trust_(std::move(trust)) {
  TlsSession first(address_, trust_, [&] { return Connection::Control::Interrupt(&control) != 0; });
  listener_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  sockaddr_in local{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof local;
  auto* address = reinterpret_cast<sockaddr*>(&local);
  if (bind(listener_, address, size) != 0 || listen(listener_, kMostLinks) != 0 ||
      getsockname(listener_, address, &size) != 0) {
    const std::string reason = SystemErrorText();
    close(listener_);
    Fail(ErrorCode::Io, "cannot open a port on loopback: {}", reason);
  }
  port_ = ntohs(local.sin_port);
  thread_ = std::thread(&TlsTunnel::Run, this, std::move(first));
}

TlsTunnel::~TlsTunnel() {
  closing_ = true;
  shutdown(listener_, SHUT_RDWR);  // Ends the thread's wait.
  thread_.join();
  close(listener_);
}

Url TlsTunnel::Redirect(Url url) const {
  url.scheme.pop_back();
  url.host = fmt::format("127.0.0.1:{}", port_);
  return url;
}

void TlsTunnel::Run(TlsSession first) {
  std::optional<TlsSession> ready = std::move(first);
  std::list<Link> links;
  std::optional<Clock::time_point> deadline;
  while (!deadline || (!links.empty() && Clock::now() < *deadline)) {
    if (closing_ && !deadline) deadline = Clock::now() + kFarewell;
    if (const int local = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK); local >= 0) {
      try {
        if (links.size() >= kMostLinks) Fail(ErrorCode::Io, "too many connections");
        const Clock::time_point limit = Clock::now() + kLongestHandshake;
        if (!ready) ready.emplace(address_, trust_, [&] { return closing_ || Clock::now() > limit; });
        links.emplace_back(local, *std::exchange(ready, std::nullopt));
      } catch (const Error& error) {
        Log(LogLevel::Debug, "{}: {}", address_, error.what());  // The next attempt's first session reports it.
        close(local);
      }
    }
    links.remove_if([](Link& link) { return !link.Pump(); });
    std::vector<pollfd> waits;
    if (!deadline) waits.push_back({listener_, POLLIN, 0});
    for (const Link& link : links) link.AddWaits(waits);
    if (!deadline || !links.empty()) poll(waits.data(), waits.size(), kPollMilliseconds);
  }
}

}  // namespace MxBase
