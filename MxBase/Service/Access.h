#pragma once

#include <set>

#include "MxBase/Service/Http.h"

namespace MxBase::Service {

/// Who may talk to the server.
class Access {
 public:
  /// Throws if the token is weak, or if there is none although others can reach the server.
  Access(const Endpoint& endpoint, std::optional<std::string> token, const std::vector<std::string>& hosts);

  /// Refuses a foreign Host, which is how DNS rebinding shows, and what another site's page sends.
  void CheckSite(const Request& request) const;
  bool NeedsToken() const { return token_.has_value(); }
  bool IsAuthenticated(const Request& request) const;

  /// These two give a Set-Cookie header. The first throws if the token is wrong.
  std::string LogIn(const Request& request, const std::string& token) const;
  static std::string LogOut(const Request& request);

 private:
  bool IsToken(const std::string& text) const;
  /// A cookie is its end and a signature of that, so the server keeps nothing and a new token ends every session.
  std::string CookieUntil(int64_t second) const;

  bool loopback_;
  std::optional<std::string> token_;
  std::set<std::string> hosts_;
};

}  // namespace MxBase::Service
