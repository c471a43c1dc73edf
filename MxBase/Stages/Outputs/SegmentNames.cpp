#include "MxBase/Stages/Outputs/SegmentNames.h"

#include <charconv>

namespace MxBase {

namespace fs = std::filesystem;
using IfExists = OutputPath::IfExists;

fs::path SegmentNames::Next(std::optional<Timestamp> start) {
  const bool replaces = path_.Policy() == IfExists::Replace;
  if (last_.empty() && path_.Uses("segment") && !path_.Uses("time")) {
    if (path_.Policy() == IfExists::Append) number_ = NumberAfterExisting();
    if (replaces) RemoveExisting();
  }
  const fs::path path =
      path_.Resolve({.source = source_, .segment = number_++, .time = start.value_or(Timestamp::clock::now())});
  // Two files may begin within the same second, and the later must not replace the earlier.
  fs::path next = path == last_ ? FirstFreeName(path) : path;
  if (replaces) path_.Claim(next, source_);
  last_ = path;
  return next;
}

fs::path SegmentNames::Numbered(int64_t number) const {
  return path_.Resolve({.source = source_, .segment = number});
}

// Not the first free number: people delete the oldest files.
int64_t SegmentNames::NumberAfterExisting() const {
  const fs::path start = fs::absolute(path_.Resolve({source_}, "segment"));
  const std::string prefix = start.filename();
  const OutputPath::Family family = path_.FamilyOf(source_, {});
  int64_t next = 0;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(start.parent_path(), ignored)) {
    const std::string name = entry.path().filename();
    uint32_t number = 0;
    if (name.starts_with(prefix)) std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number);
    const fs::path file = fs::absolute(Numbered(number));
    if (number >= next && fs::exists(file, ignored) &&
        std::regex_match(file.lexically_relative(family.folder).string(), family.pattern)) {
      next = int64_t{number} + 1;
    }
  }
  return next;
}

// Only an unbroken series from 0 is surely a recording's.
void SegmentNames::RemoveExisting() const {
  for (int64_t number = 0; fs::is_regular_file(Numbered(number)); ++number) {
    path_.Claim(Numbered(number), source_);
    fs::remove(Numbered(number));
  }
}

}  // namespace MxBase
