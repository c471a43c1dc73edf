#include "MxBase/Core/Url.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "MxBase/Core/Text.h"

namespace MxBase {
namespace {

constexpr size_t kNone = std::string_view::npos;

bool IsPlain(unsigned char byte, std::string_view kept) {
  const auto c = static_cast<char>(byte);
  return (byte < 0x80 && std::isalnum(byte) != 0) || std::string_view("-._~").find(c) != kNone || kept.find(c) != kNone;
}

// Where the credentials end. People leave '@', '/' and '#' in passwords, but an '@' may also stand in a path.
size_t EndOfCredentials(std::string_view rest) {
  const std::string_view start = rest.substr(0, rest.find_first_of("/?"));
  const size_t at = start.rfind('@');
  const bool namesHost = at != kNone && start.find_first_of(".:", at) != kNone && start.find('#', at) == kNone;
  const size_t colon = start.find(':');
  const bool hasPassword = colon != kNone && !start.starts_with('[') &&
                           (colon + 1 == start.size() || start.find_first_not_of("0123456789", colon + 1) != kNone);
  return hasPassword && !namesHost ? rest.rfind('@') : at;
}

// Hides what follows an opener, up to the word's closing punctuation.
std::string WithoutSecretEnding(std::string_view word) {
  const std::string lower = Lowercase(word);
  size_t start = lower.find('?', lower.find("://"));
  if (start != kNone) ++start;
  for (const std::string_view opener : {"password=", "passwd=", "pass=", "pwd="}) {
    if (const size_t found = lower.find(opener); found != kNone) start = std::min(start, found + opener.size());
  }
  if (start == kNone) return std::string(word);
  return fmt::format("{}***{}", word.substr(0, start), word.substr(word.find_last_not_of("':),") + 1));
}

}  // namespace

std::string PercentEncodedIf(std::string_view text, const std::function<bool(unsigned char)>& isSpecial) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    encoded += isSpecial(byte) ? fmt::format("%{:02X}", byte) : std::string(1, c);
  }
  return encoded;
}

std::string PercentEncoded(std::string_view text, std::string_view kept) {
  return PercentEncodedIf(text, [kept](unsigned char byte) { return !IsPlain(byte, kept); });
}

std::string PercentDecoded(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    const char* digits = text.data() + i + 1;
    unsigned char byte = 0;
    const bool escape =
        text[i] == '%' && i + 2 < text.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    plain += escape ? static_cast<char>(byte) : text[i];
    if (escape) i += 2;
  }
  return plain;
}

bool Url::Is(std::string_view text) {
  const size_t end = text.find("://");
  return end != kNone && end > 0 &&
         std::ranges::all_of(text.substr(0, end), [](unsigned char c) { return std::isalnum(c) != 0; });
}

Url Url::Parse(std::string_view text) {
  const size_t schemeEnd = text.find("://");
  Url url{Lowercase(text.substr(0, schemeEnd))};
  text.remove_prefix(schemeEnd == kNone ? text.size() : schemeEnd + 3);
  if (const size_t at = EndOfCredentials(text); at != kNone) {
    const size_t colon = std::min(text.find(':'), at);
    url.username = PercentDecoded(text.substr(0, colon));
    if (colon < at) url.password = PercentDecoded(text.substr(colon + 1, at - colon - 1));
    text.remove_prefix(at + 1);
  }
  url.host = text.substr(0, text.find_first_of("/?"));
  url.path = text.substr(url.host.size());
  return url;
}

std::string Url::EscapedCredentials() const {
  // FFmpeg takes few bytes of credentials, so only what must be is escaped.
  const auto isSpecial = [](unsigned char byte) { return byte < 0x80 && !IsPlain(byte, "!$&()*,;="); };
  return PercentEncodedIf(username, isSpecial) + ":" + PercentEncodedIf(password, isSpecial);
}

std::string Url::ToString() const {
  return fmt::format("{}://{}{}{}", scheme, username.empty() && password.empty() ? "" : EscapedCredentials() + "@",
                     host, path);
}

std::string WithoutPasswords(std::string_view text) {
  std::string clean;
  for (size_t scheme = text.find("://"); scheme != kNone; scheme = text.find("://")) {
    clean.append(text.substr(0, scheme + 3));
    text.remove_prefix(scheme + 3);
    // In doubt it hides too much: everything up to the line's last '@' counts as a password.
    const size_t at = text.substr(0, text.find('\n')).rfind('@');
    if (const size_t colon = text.find(':'); at != kNone && colon < at) {
      clean.append(text.substr(0, colon)).append(":***");
      text.remove_prefix(at);
    }
  }
  clean.append(text);
  std::vector<std::string> lines = Split(clean, '\n');
  for (std::string& line : lines) {
    std::vector<std::string> words = Split(line, ' ');
    for (std::string& word : words) word = WithoutSecretEnding(word);
    line = Join(words, " ");
  }
  return Join(lines, "\n");
}

}  // namespace MxBase
