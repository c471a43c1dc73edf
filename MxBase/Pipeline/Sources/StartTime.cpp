#include "MxBase/Pipeline/Sources/StartTime.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <regex>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"

namespace MxBase {
namespace {

constexpr std::string_view kFromName = "from_name";

bool IsDigit(char c) {
  return std::isdigit(static_cast<unsigned char>(c)) != 0;
}

// Z, or an offset that some zone has, as in +0200, -05:30 or +02. Other numbers there count files or end a span.
std::string OffsetAt(const std::string& name, size_t at) {
  static const std::regex offset(R"((Z|\+(0\d|1[0-4])(:?(00|30|45))?|-(0[1-9]|1[0-2]):?(00|30))(?!:?\d))");
  std::smatch found;
  const auto start = name.begin() + static_cast<ptrdiff_t>(at);
  return std::regex_search(start, name.end(), found, offset, std::regex_constants::match_continuous) ? found.str() : "";
}

// Reads the 14 digits of a date and time from `start` on, with anything short between its six numbers, as in
// "20260301_080000" and "2026-03-01 at 08.00.00".
std::string IsoTextAt(const std::string& name, size_t start) {
  constexpr size_t kLongestGap = 4;
  std::string text;
  size_t at = start;
  for (const std::string_view field : {"YYYY-", "MM-", "DDT", "hh:", "mm:", "ss "}) {
    for (const size_t end = at + (at == start ? 0 : kLongestGap);
         at < std::min(end, name.size()) && !IsDigit(name[at]);)
      ++at;
    const std::string digits = name.substr(at, field.size() - 1);
    if (digits.size() < field.size() - 1 || !std::ranges::all_of(digits, &IsDigit)) return {};
    text += digits + field.back();
    at += digits.size();
  }
  text.pop_back();
  return text + OffsetAt(name, at);
}

}  // namespace

StartTime::StartTime(const Params& keys) : zone_(std::string(Trim(keys.Text("time_zone")))) {
  if (!keys.Has("start_time")) return;
  const std::string typed(Trim(keys.Text("start_time")));
  if (typed == kFromName || typed.find('%') != std::string::npos) {
    pattern_ = typed;
    return;
  }
  fixed_ = zone_.Parse(typed);
  if (!fixed_) {
    Fail(ErrorCode::InvalidArgument,
         "'start_time' must be a time such as 2026-03-01T08:00:00Z, 'from_name', or a pattern such as "
         "'%d-%m-%Y_%H%M%S', not '{}'",
         typed);
  }
}

std::optional<Timestamp> StartTime::Of(const std::string& path) const {
  if (pattern_.empty()) return fixed_;
  // Recorders often name folders by the date and files by the time.
  const std::string name =
      pattern_.find('/') != std::string::npos ? path : std::filesystem::path(path).filename().string();
  std::optional<Timestamp> found = pattern_ == kFromName ? std::nullopt : zone_.Find(pattern_, name);
  for (size_t start = 0; pattern_ == kFromName && !found && start < name.size(); ++start) {
    if (start == 0 || !IsDigit(name[start - 1])) found = zone_.Parse(IsoTextAt(name, start));
  }
  if (found) return found;
  Fail(ErrorCode::InvalidArgument, "the name '{}' holds no date and time like '{}', which 'start_time' asks for", name,
       pattern_ == kFromName ? "2026-03-01_08-00-00" : pattern_);
}

}  // namespace MxBase
