#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace MxBase {

/// A URL as people type it, with nothing escaped in its password.
struct Url {
  /// Whether `text` opens with a scheme and "://".
  static bool Is(std::string_view text);
  /// By libcurl. What it refuses has a scheme and nothing else.
  static Url Parse(std::string_view text);

  std::optional<int> Port() const;
  /// Without the port, and without the brackets of IPv6.
  std::string HostName() const;
  /// "USER:PASSWORD", with escapes wherever a character would mean something in a URL.
  std::string EscapedCredentials() const;
  /// The whole URL, password and all.
  std::string ToString() const;

  std::string scheme;  ///< In lower case.
  std::string username;
  std::string password;
  std::string host;  ///< With its port.
  std::string path;  ///< With its query.
};

std::string PercentEncodedIf(std::string_view text, const std::function<bool(unsigned char)>& isSpecial);
/// Escapes all but ASCII letters, digits, `-._~` and `kept`.
std::string PercentEncoded(std::string_view text, std::string_view kept = "");
/// A '%' without two hexadecimal digits stays as it is.
std::string PercentDecoded(std::string_view text);

/// `text` with `***` for every URL's password and query, and for what follows `password=` and the like anywhere.
std::string WithoutPasswords(std::string_view text);

}  // namespace MxBase
