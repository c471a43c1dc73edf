#pragma once

#include <memory>

#include "MxBase/Service/Http.h"

namespace MxBase::Service {

/// Serves from its construction to its destruction, with a thread for each connection. It bounds what a client can
/// take: the bytes of a request, idle time, connections, and streams. docs/service.md lists the limits.
class HttpServer {
 public:
  /// It runs on many threads at once. What it throws becomes a reply.
  using Handler = std::function<Reply(const Request&)>;

  /// Port 0 takes a free one. Throws if it cannot listen.
  HttpServer(const Endpoint& endpoint, Handler handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  int Port() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace MxBase::Service
