// httplib binds, parses and formats. Its own connection handling is replaced, since there a stream holds one of eight
// threads, headers and chunked bodies have no cap, and the body of a refused request is read as the next request.
#include "MxBase/Service/HttpServer.h"

#include <httplib.h>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Core/Url.h"
#include "MxBase/Service/Connections.h"

namespace MxBase::Service {
namespace {

constexpr size_t kLongestHead = size_t{32} * 1024;
constexpr int64_t kLongestBody = int64_t{64} * 1024;

const httplib::Headers& SafetyHeaders() {
  static const httplib::Headers headers{
      {"Content-Security-Policy",
       "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self' blob: data:; "
       "media-src 'self' blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
      {"X-Content-Type-Options", "nosniff"},
      {"Cross-Origin-Resource-Policy", "same-origin"},
      {"Referrer-Policy", "same-origin"},
      {"Cache-Control", "no-store"}};
  return headers;
}

/// One request and its reply.
struct Exchange final : httplib::Stream {
  explicit Exchange(Connection& from) : connection(from) {}

  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }
  ssize_t read(char* into, size_t size) override { return connection.Read(into, size); }
  ssize_t write(const char* bytes, size_t size) override {
    return connection.Write({bytes, size}) ? static_cast<ssize_t>(size) : -1;
  }
  void get_remote_ip_and_port(std::string&, int&) const override {}
  void get_local_ip_and_port(std::string&, int&) const override {}
  // httplib only asks in order to refuse those above FD_SETSIZE, which a process with many cameras reaches.
  socket_t socket() const override { return 0; }

  Connection& connection;
  Request request;
  /// Whether the next byte is known to start another request.
  bool reusable = false;
};

// httplib's handlers take no argument of ours.
thread_local Exchange* current = nullptr;

// Takes from `parsed` what httplib would act on: it checks no range against the size, and its Brotli takes seconds.
Request TakeRequest(httplib::Request& parsed) {
  Request request{.method = parsed.method == "HEAD" ? "GET" : parsed.method};
  const std::string path = parsed.target.substr(0, parsed.target.find('?'));
  if (path.starts_with('/')) {
    for (const std::string& part : Split(path.substr(1), '/')) request.path.push_back(PercentDecoded(part));
  }
  request.query = parsed.params;
  for (const auto& [name, value] : std::exchange(parsed.headers, {})) {
    const auto [entry, added] = request.headers.emplace(Lowercase(name), value);
    if (!added) entry->second += (entry->first == "cookie" ? "; " : ", ") + value;
  }
  parsed.ranges.clear();
  return request;
}

void ReadBody(Request& request, Connection& connection) {
  if (request.headers.contains("transfer-encoding"))
    Refuse(411, "a body needs a Content-Length, and cannot be chunked");
  if (request.headers.contains("content-encoding")) Refuse(415, "a body cannot be compressed");
  if (!request.headers.contains("content-length")) return;
  const int64_t length = ParseInteger(request.Header("content-length")).value_or(-1);
  if (length < 0) Refuse(400, "the Content-Length is not a number of bytes");
  if (length > kLongestBody) Refuse(413, "the body has {} bytes, and the limit is {}", length, kLongestBody);
  if (Lowercase(request.Header("expect")) == "100-continue") connection.Write("HTTP/1.1 100 Continue\r\n\r\n");
  connection.Allow(length);
  request.body.resize(length);
  for (ssize_t done = 0; done < length;) {
    const ssize_t count = connection.Read(request.body.data() + done, length - done);
    if (count < 0) Refuse(400, "the body is incomplete");
    done += count;
  }
}

}  // namespace

class HttpServer::Impl final : public httplib::Server {
 public:
  Impl(const Endpoint& endpoint, HttpServer::Handler handler) : handler_(std::move(handler)) {
    set_default_headers(SafetyHeaders());
    // Its default is SO_REUSEPORT, with which a second server would silently share the port.
    set_socket_options([](socket_t socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    });
    set_pre_routing_handler([this](const httplib::Request&, httplib::Response& response) {
      Send(Answer(*current), response);
      return HandlerResponse::Handled;
    });
    set_error_handler(HandlerWithResponse([](const httplib::Request&, httplib::Response& response) {
      if (!response.body.empty()) return HandlerResponse::Unhandled;
      Send(ErrorReply(response.status, "the request is malformed, or its head is too long"), response);
      response.set_header("Content-Length", std::to_string(response.body.size()));
      return HandlerResponse::Unhandled;
    }));
    // It would announce limits that no longer apply.
    set_post_routing_handler(
        [](const httplib::Request&, httplib::Response& response) { response.headers.erase("Keep-Alive"); });
    Listen(endpoint);
  }

  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() override {
    listener_.request_stop();
    shutdown(svr_sock_, SHUT_RDWR);
    listener_.join();
    close(svr_sock_);
  }

  int Port() const { return port_; }

 private:
  void Listen(const Endpoint& endpoint) {
    errno = 0;
    port_ = endpoint.port == 0                           ? bind_to_any_port(endpoint.host)
            : bind_to_port(endpoint.host, endpoint.port) ? endpoint.port
                                                         : -1;
    if (port_ < 0) {
      Fail(ErrorCode::Io, "cannot listen on {}: {}", endpoint.ToString(),
           errno != 0 ? SystemErrorText() : "the host is unknown");
    }
    ::listen(svr_sock_, SOMAXCONN);  // Its own backlog is 5.
    listener_ = std::jthread([this](const std::stop_token& stop) {
      while (!stop.stop_requested()) Accept();
    });
  }

  void Accept() {
    const int socket = accept4(svr_sock_, nullptr, nullptr, SOCK_CLOEXEC);
    // A failure, such as a lack of descriptors, may pass.
    if (socket < 0) return std::this_thread::sleep_for(std::chrono::milliseconds(10));
    connections_.Add(socket, [this](Connection& connection) {
      while (ServeOne(connection)) {
      }
      connection.Linger();
    });
  }

  bool ServeOne(Connection& connection) {
    Exchange exchange(connection);
    current = &exchange;
    connection.Allow(kLongestHead);
    bool closes = false;
    const bool sent = process_request(exchange, false, closes,
                                      [&](httplib::Request& parsed) { exchange.request = TakeRequest(parsed); });
    current = nullptr;
    connections_.EndStream(connection);
    return sent && !closes && exchange.reusable;
  }

  Reply Answer(Exchange& exchange) {
    try {
      ReadBody(exchange.request, exchange.connection);
      exchange.reusable = true;
      exchange.request.localPort = exchange.connection.LocalPort();
      Reply reply = handler_(exchange.request);
      if (reply.stream && !connections_.BeginStream(exchange.connection))
        Refuse(503, "too many streams and downloads are open");
      return reply;
    } catch (const HttpError& error) {
      return ErrorReply(error.Status(), error.what());
    } catch (...) {
      const Error error = CurrentError();
      Log(LogLevel::Error, "a request failed: {}", error.what());
      return ErrorReply(500, error.what());
    }
  }

  static void Send(Reply reply, httplib::Response& response) {
    response.status = reply.status;
    for (const auto& [name, value] : reply.headers) response.set_header(name, value);
    // A stream that breaks off cannot say so in any other way.
    if (reply.stream) current->reusable = false;
    if (!current->reusable) response.set_header("Connection", "close");
    if (!reply.stream) {
      if (!reply.type.empty()) response.set_header("Content-Type", reply.type);
      response.body = std::move(reply.body);
      return;
    }
    const auto provide = [stream = std::move(reply.stream)](auto&&...) {
      stream(current->connection);
      return false;
    };
    if (reply.length) return response.set_content_provider(*reply.length, reply.type, provide);
    response.set_content_provider(reply.type, provide);
  }

  HttpServer::Handler handler_;
  int port_ = 0;
  std::jthread listener_;
  Connections connections_;
};

HttpServer::HttpServer(const Endpoint& endpoint, Handler handler)
    : impl_(std::make_unique<Impl>(endpoint, std::move(handler))) {}

HttpServer::~HttpServer() = default;

int HttpServer::Port() const {
  return impl_->Port();
}

}  // namespace MxBase::Service
