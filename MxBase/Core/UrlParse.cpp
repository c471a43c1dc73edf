// Apart from Url.cpp, because the compute layers build without libcurl.
#include <curl/curl.h>

#include <memory>
#include <optional>

#include "MxBase/Core/Text.h"
#include "MxBase/Core/Url.h"

namespace MxBase {
namespace {

std::optional<Url> ParseWithCurl(const std::string& text) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parser(curl_url(), &curl_url_cleanup);
  constexpr unsigned kFlags = CURLU_NON_SUPPORT_SCHEME | CURLU_PATH_AS_IS | CURLU_ALLOW_SPACE;
  if (text.find('\0') != std::string::npos ||
      curl_url_set(parser.get(), CURLUPART_URL, text.c_str(), kFlags) != CURLUE_OK)
    return std::nullopt;
  const auto part = [&](CURLUPart which, const char* before = "") {
    char* found = nullptr;
    curl_url_get(parser.get(), which, &found, 0);
    const std::unique_ptr<char, void (*)(void*)> owner(found, &curl_free);
    return found != nullptr ? before + std::string(found) : std::string();
  };
  Url url{part(CURLUPART_SCHEME), PercentDecoded(part(CURLUPART_USER)), PercentDecoded(part(CURLUPART_PASSWORD)),
          part(CURLUPART_HOST), part(CURLUPART_PATH) + part(CURLUPART_QUERY, "?") + part(CURLUPART_FRAGMENT, "#")};
  if (url.host.ends_with(']')) url.host.insert(url.host.size() - 1, part(CURLUPART_ZONEID, "%"));
  url.host += part(CURLUPART_PORT, ":");
  return url;
}

}  // namespace

Url Url::Parse(std::string_view text) {
  const size_t schemeEnd = text.find("://");
  Url invalid{Lowercase(text.substr(0, schemeEnd))};
  if (schemeEnd == std::string_view::npos) return invalid;
  // libcurl would pass over a third slash, and take the path for the host.
  const std::string_view rest = text.substr(schemeEnd + 3);
  if (rest.starts_with('/')) return invalid;
  const size_t at = rest.rfind('@');
  // No server is sent a fragment, so a '#' before the last '@' is in a password.
  if (at == std::string_view::npos || rest.find('#') > at) {
    const std::optional<Url> url = ParseWithCurl(std::string(text));
    if (url && url->host.find('@') == std::string::npos) return *url;
  }
  if (at == std::string_view::npos) return invalid;
  // Then it is a password as people type it, with nothing escaped.
  const std::string escaped = PercentEncoded(rest.substr(0, at), ":%");
  return ParseWithCurl(invalid.scheme + "://" + escaped + std::string(rest.substr(at))).value_or(invalid);
}

}  // namespace MxBase
