#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "MxBase/Media/Connect/Trust.h"

namespace MxBase {

/// An encrypted connection to a server that has proven who it is. It never goes through a proxy.
class TlsSession {
 public:
  /// `address` is HOST:PORT. It blocks until `cancelled` says so. A refusal names the fingerprint that would be
  /// accepted.
  TlsSession(const std::string& address, const Trust& trust, const std::function<bool()>& cancelled);

  int Socket() const;
  /// These two never block. They give how many bytes went, or nothing once the connection is over.
  std::optional<size_t> Send(std::span<const char> bytes);
  std::optional<size_t> Receive(std::span<char> bytes);

 private:
  std::unique_ptr<void, void (*)(void*)> handle_;
};

}  // namespace MxBase
