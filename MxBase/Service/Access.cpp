#include "MxBase/Service/Access.h"

#include <arpa/inet.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Core/Url.h"

namespace MxBase::Service {
namespace {

constexpr size_t kShortestToken = 16;
constexpr int64_t kSessionSeconds = int64_t{30} * 24 * 3600;

enum class HostKind { Name, Address, Loopback };

HostKind KindOf(const std::string& host) {
  in_addr four{};
  in6_addr six{};
  if (inet_pton(AF_INET, host.c_str(), &four) == 1)
    return ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET ? HostKind::Loopback : HostKind::Address;
  if (inet_pton(AF_INET6, host.c_str(), &six) == 1)
    return IN6_IS_ADDR_LOOPBACK(&six) ? HostKind::Loopback : HostKind::Address;
  return host == "localhost" ? HostKind::Loopback : HostKind::Name;
}

std::string WithoutPort(const std::string& authority) {
  const size_t last = authority.find_last_not_of("0123456789");
  const std::string host = last != std::string::npos && authority[last] == ':' ? authority.substr(0, last) : authority;
  return Lowercase(host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host);
}

std::string Signature(const std::string& key, const std::string& text) {
  std::array<unsigned char, 32> digest{};
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), reinterpret_cast<const unsigned char*>(text.data()),
           text.size(), digest.data(), nullptr) == nullptr) {
    Fail(ErrorCode::Internal, "OpenSSL cannot compute an HMAC");
  }
  std::string hex;
  for (const unsigned char byte : digest) hex += fmt::format("{:02x}", byte);
  return hex;
}

// Its time tells nothing of either text.
bool SameSecret(const std::string& one, const std::string& other) {
  const std::string first = Signature("compare", one);
  return CRYPTO_memcmp(first.data(), Signature("compare", other).data(), first.size()) == 0;
}

// Browsers share cookies between the ports of a host.
std::string CookieOpening(const Request& request) {
  return fmt::format("mxpipe_{}=", request.localPort);
}

std::string SetCookie(const Request& request, const std::string& value, int64_t seconds) {
  return fmt::format("{}{}; Max-Age={}; Path=/; HttpOnly; SameSite=Strict{}", CookieOpening(request), value, seconds,
                     request.Header("origin").starts_with("https://") ? "; Secure" : "");
}

}  // namespace

Access::Access(const Endpoint& endpoint, std::optional<std::string> token, const std::vector<std::string>& hosts)
    : loopback_(KindOf(endpoint.host) == HostKind::Loopback), token_(std::move(token)) {
  if (!token_ && (!loopback_ || !hosts.empty())) {
    Fail(ErrorCode::InvalidArgument,
         "{} needs a token: make one with 'openssl rand -hex 32', and pass it in --token-file or MXBASE_TOKEN",
         loopback_ ? "--allow-host" : "listening on " + endpoint.host);
  }
  if (token_ && (token_->size() < kShortestToken || PercentEncoded(*token_, "+/=") != *token_)) {
    Fail(ErrorCode::InvalidArgument,
         "the token must have at least {} characters, all of them letters, digits or -._~+/=", kShortestToken);
  }
  for (const std::string& host : hosts) hosts_.insert(WithoutPort(host));
  if (loopback_) return;
  std::array<char, 256> own{};
  gethostname(own.data(), own.size() - 1);
  hosts_.insert({Lowercase(endpoint.host), Lowercase(own.data())});
}

void Access::CheckSite(const Request& request) const {
  const std::string authority = Lowercase(request.Header("host"));
  const std::string host = WithoutPort(authority);
  const HostKind kind = KindOf(host);
  if (kind != HostKind::Loopback && !hosts_.contains(host) && (loopback_ || kind == HostKind::Name))
    Refuse(403, "this server does not answer to the host '{}'; --allow-host adds a name", host);

  const std::string origin = Lowercase(request.Header("origin"));
  const std::string site = request.Header("sec-fetch-site");
  const bool foreignOrigin = !origin.empty() && origin != "http://" + authority && origin != "https://" + authority;
  const bool foreignWrite = request.method != "GET" && !site.empty() && site != "same-origin" && site != "none";
  if (foreignOrigin || foreignWrite) Refuse(403, "requests from other origins are refused");
}

bool Access::IsToken(const std::string& text) const {
  return !token_ || SameSecret(text, *token_);
}

std::string Access::CookieUntil(int64_t second) const {
  return fmt::format("{}.{}", second, Signature(token_.value_or(""), fmt::format("session until {}", second)));
}

bool Access::IsAuthenticated(const Request& request) const {
  constexpr std::string_view kScheme = "bearer ";
  const std::string header = request.Header("authorization");
  if (!token_ || (Lowercase(header).starts_with(kScheme) && IsToken(header.substr(kScheme.size())))) return true;
  const std::string opening = CookieOpening(request);
  return std::ranges::any_of(Split(request.Header("cookie"), ';'), [&](const std::string& cookie) {
    if (!Trim(cookie).starts_with(opening)) return false;
    const std::string value(Trim(cookie).substr(opening.size()));
    const int64_t until = ParseInteger(value.substr(0, value.find('.'))).value_or(0);
    return until > std::time(nullptr) && SameSecret(value, CookieUntil(until));
  });
}

std::string Access::LogIn(const Request& request, const std::string& token) const {
  if (!IsToken(token)) Refuse(401, "the token is wrong");
  return SetCookie(request, CookieUntil(std::time(nullptr) + kSessionSeconds), kSessionSeconds);
}

std::string Access::LogOut(const Request& request) {
  return SetCookie(request, "", 0);
}

}  // namespace MxBase::Service
