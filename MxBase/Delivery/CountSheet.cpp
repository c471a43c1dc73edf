#include "MxBase/Delivery/CountSheet.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "MxBase/Core/Text.h"

namespace MxBase {
namespace {

// A frame that is due on a boundary may come a rounding error before it.
constexpr double kRounding = 1e-6;

Timestamp At(int64_t seconds) {
  return Timestamp(std::chrono::seconds(seconds));
}

}  // namespace

std::string CountSheet::Field(std::string_view text) {
  std::string field;
  for (const char c : text)
    field += c == '"' ? "\"\"" : std::string(1, std::iscntrl(static_cast<unsigned char>(c)) != 0 ? ' ' : c);
  if (Trim(field).find_first_of("=+-@'") == 0) field.insert(0, 1, '\'');
  return field.find_first_of("\",;") == std::string::npos ? field : fmt::format("\"{}\"", field);
}

CountSheet::CountSheet(const std::string& source, Options options, double start)
    : source_(Field(source)), options_(std::move(options)) {
  Open(start);
}

void CountSheet::Observe(double time, double duration) {
  if (lastFrame_ && (time < *lastFrame_ || time > *lastFrame_ + lastDuration_ + options_.longestGap)) Interrupt();
  if (lastFrame_) {
    for (; time + kRounding >= end_; Advance(end_)) observed_ += end_ - std::max<double>(*lastFrame_, start_);
    observed_ += std::max(0.0, time - std::max<double>(*lastFrame_, start_));
  } else {
    Advance(time);
  }
  lastFrame_ = time;
  lastDuration_ = duration;
}

void CountSheet::Interrupt() {
  if (lastFrame_) observed_ += std::clamp(end_ - *lastFrame_, 0.0, lastDuration_);
  lastFrame_.reset();
}

void CountSheet::Pass(double time) {
  if (time + kRounding < end_) return;
  Interrupt();
  Advance(time);
}

void CountSheet::Count(const Result& result) {
  for (const auto& [name, line] : result.lines) AddLine(name);
  for (const auto& [name, zone] : result.zones) {
    int64_t& peak = counts_[{"zone", name}].peak;
    peak = std::max(peak, zone.count);
  }
  for (const auto& [id, type, fields] : result.events) {
    if (type == "line_crossed") {
      Counts& line = counts_[{"line", fields.Text("name")}];
      ++(fields.Text("direction") == "in" ? line.in : line.out);
    }
    if (type == "zone_entered") ++counts_[{"zone", fields.Text("name")}].in;
    if (type == "zone_left") ++counts_[{"zone", fields.Text("name")}].out;
  }
}

void CountSheet::Close() {
  Interrupt();
  WriteRows();
}

void CountSheet::Open(double time) {
  const auto second = static_cast<int64_t>(std::floor(time + kRounding));
  const int64_t start = second - second % options_.interval;
  std::tie(start_, end_) = options_.zone ? options_.zone->IntervalAt(second, options_.interval)
                                         : std::pair(start, start + options_.interval);
}

void CountSheet::Advance(double time) {
  // A clock that is set, as after a start in 1970, must neither fill the disk with empty rows nor hold up all rows.
  constexpr double kMostEmptyIntervals = 10000;
  constexpr double kLatestFrame = 60;
  if (time > end_ + kMostEmptyIntervals * options_.interval || time < start_ - options_.longestGap - kLatestFrame) {
    WriteRows();
    Open(time);
  }
  for (; time + kRounding >= end_; Open(end_)) WriteRows();
}

void CountSheet::WriteRows() {
  const auto shown = [this](int64_t seconds) {
    return options_.zone ? options_.zone->Format("%Y-%m-%dT%H:%M:%S%Ez", At(seconds)) : std::to_string(seconds);
  };
  const std::string span = shown(start_) + "," + shown(end_);
  const double observed = std::min<double>(std::exchange(observed_, 0), end_ - start_);
  for (auto& [key, counts] : counts_) {
    rows_ +=
        fmt::format("{},{},{},{},{},{},{},{}\n", source_, key.first, Field(key.second), span, counts.in, counts.out,
                    key.first == "zone" ? std::to_string(counts.peak) : "", std::round(observed * 100) / 100);
    counts = {};
  }
}

}  // namespace MxBase
