#pragma once

#include <memory>
#include <string>

namespace MxBase {

/// A regular expression in Perl's syntax, over UTF-8. Thread-safe.
class TextPattern {
 public:
  /// Throws if it is wrong.
  explicit TextPattern(const std::string& pattern);

  bool MatchesAllOf(const std::string& text) const;

 private:
  std::shared_ptr<void> compiled_;
};

}  // namespace MxBase
