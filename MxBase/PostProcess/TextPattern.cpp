#include "MxBase/PostProcess/TextPattern.h"

#include <glib.h>

#include "MxBase/Core/Fail.h"

namespace MxBase {
namespace {

std::shared_ptr<void> Compile(const std::string& pattern) {
  GError* failure = nullptr;
  GRegex* compiled = g_regex_new(pattern.c_str(), {}, {}, &failure);
  const std::unique_ptr<GError, void (*)(GError*)> owned(failure, &g_error_free);
  if (compiled == nullptr) Fail(ErrorCode::InvalidArgument, "'pattern' is no regular expression: {}", failure->message);
  return {compiled, &g_regex_unref};
}

}  // namespace

// It is first compiled as typed, so that the message counts the user's own characters.
TextPattern::TextPattern(const std::string& pattern) : compiled_(Compile(pattern)) {
  compiled_ = Compile("\\A(?:" + pattern + ")\\z");
}

bool TextPattern::MatchesAllOf(const std::string& text) const {
  return g_utf8_validate(text.c_str(), -1, nullptr) != 0 &&
         g_regex_match(static_cast<GRegex*>(compiled_.get()), text.c_str(), {}, nullptr) != 0;
}

}  // namespace MxBase
