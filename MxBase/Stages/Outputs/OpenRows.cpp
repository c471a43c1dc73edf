#include "MxBase/Stages/Outputs/OpenRows.h"

#include <fmt/core.h>

#include <cmath>

#include "MxBase/Core/Files.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Core/Seconds.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Pipeline/Results/Calendar.h"
#include "MxBase/Stages/Outputs/JsonlRepair.h"

namespace MxBase {

OpenRows::OpenRows(const std::filesystem::path& sheet, double now) : path_(sheet.string() + ".open") {
  if (exists(path_)) AddTo(held_, ReadFile(path_, Limits::kSummaryBytes));
  if (!is_regular_file(sheet)) return;
  // After a kill between two writes a row is in both files, and the sheet's is the later.
  Rows early;
  std::string line;
  ReadBlocks(sheet, [&](std::string_view block) {
    for (const char c : block) {
      line += c;
      if (c != '\n') continue;
      Rows one;
      AddTo(one, std::exchange(line, {}));
      if (one.empty()) continue;
      held_.erase(one.begin()->first);
      if (one.begin()->second.end > now) AddTo(early, TextOf(*one.begin()));
    }
  });
  if (early.empty()) return;
  held_.insert(early.begin(), early.end());
  Save("");
  DropLines(sheet, [&](std::string_view text) {
    Rows one;
    AddTo(one, text);
    return !one.empty() && early.contains(one.begin()->first);
  });
}

std::string OpenRows::Settle(std::string_view rows, double now) {
  std::string due;
  for (const std::string& line : Split(rows, '\n')) {
    Rows one;
    AddTo(one, line);
    if (one.empty()) continue;
    AddTo(held_, line);
    if (one.begin()->second.end > now) continue;
    const auto row = held_.find(one.begin()->first);
    due += TextOf(*row);
    held_.erase(row);
  }
  return due;
}

std::string OpenRows::TakeOrphans(std::string_view counting, double now) {
  Rows claimed;
  AddTo(claimed, counting);
  std::string orphans;
  std::erase_if(held_, [&](const Rows::value_type& row) {
    const bool orphan = row.second.end <= now && !claimed.contains(row.first);
    if (orphan) orphans += TextOf(row);
    return orphan;
  });
  return orphans;
}

void OpenRows::Save(std::string_view counting) const {
  Rows rows = held_;
  AddTo(rows, counting);
  if (rows.empty()) return void(remove(path_));
  std::string text;
  for (const auto& row : rows) text += TextOf(row);
  AtomicFile file(path_);
  file.File().Write(text);
  file.Commit();
}

// Names may hold commas, but the five fields from the end do not.
void OpenRows::AddTo(Rows& rows, std::string_view text) {
  static const TimeZone utc("UTC");
  for (const std::string& line : Split(text, '\n')) {
    std::vector<std::string> fields = Split(Trim(line), ',');
    if (fields.size() < 9) continue;
    const std::vector<std::string> numbers(fields.end() - 4, fields.end());
    fields.resize(fields.size() - 4);
    const std::optional<Timestamp> end = utc.Parse(fields.back());
    if (!end) continue;
    Row& row =
        rows.try_emplace(Join(fields, ","), Row{ToSeconds(end->time_since_epoch()), {0, 0, -1, 0}}).first->second;
    for (const size_t i : {0, 1, 3}) row.numbers[i] += ParseNumber(numbers[i]).value_or(0);
    row.numbers[2] = std::max(row.numbers[2], ParseNumber(numbers[2]).value_or(-1));
  }
}

std::string OpenRows::TextOf(const Rows::value_type& row) {
  const auto [in, out, peak, observed] = row.second.numbers;
  return fmt::format("{},{},{},{},{}\n", row.first, std::llround(in), std::llround(out),
                     peak < 0 ? "" : std::to_string(std::llround(peak)), std::round(observed * 100) / 100);
}

}  // namespace MxBase
