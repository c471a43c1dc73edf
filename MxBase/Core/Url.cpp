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

std::optional<int> Url::Port() const {
  const size_t colon = host.rfind(':');
  return colon == kNone || host.ends_with(']') ? std::nullopt : std::optional(std::stoi(host.substr(colon + 1)));
}

std::string Url::HostName() const {
  const std::string name = Port() ? host.substr(0, host.rfind(':')) : host;
  return name.starts_with('[') ? name.substr(1, name.size() - 2) : name;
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
