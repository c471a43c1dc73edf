#include "MxBase/Service/CountHistory.h"

#include <algorithm>
#include <cmath>

namespace MxBase::Service {

CountHistory::Bucket& CountHistory::At(Buckets& buckets, int64_t time) {
  constexpr int64_t kKeptSeconds = int64_t{24} * 3600;
  const int64_t start = time - time % kResolution;
  while (!buckets.empty() && buckets.front().start < start - kKeptSeconds) buckets.pop_front();
  const auto found = std::ranges::lower_bound(buckets, start, {}, &Bucket::start);
  return found != buckets.end() && found->start == start ? *found : *buckets.insert(found, {start});
}

void CountHistory::NoteFrame(const Result& result, int64_t now) {
  for (const auto& [name, line] : result.lines) lines_.try_emplace(name);
  for (const auto& [name, zone] : result.zones) {
    Buckets& buckets = zones_[name];
    if (zone.count == 0) continue;
    int64_t& peak = At(buckets, now).peak;
    peak = std::max(peak, zone.count);
  }
}

void CountHistory::NoteEvents(const Result& result, int64_t now) {
  for (const ResultEvent& event : result.events) {
    const auto text = [&](const char* key) {
      return event.fields.Has(key) ? event.fields.All().at(key).ToString() : "";
    };
    const int64_t time = now - std::llround(event.delay);
    if (event.type == "line_crossed") {
      Bucket& bucket = At(lines_[text("name")], time);
      ++(text("direction") == "in" ? bucket.in : bucket.out);
    }
    if (event.type == "zone_entered") ++At(zones_[text("name")], time).in;
    if (event.type == "zone_left") ++At(zones_[text("name")], time).out;
  }
}

void CountHistory::AppendSeries(const std::string& source, const Window& window, std::vector<Series>& all) const {
  const std::vector<int64_t> zeros(window.buckets);
  for (const auto* figures : {&lines_, &zones_}) {
    for (const auto& [name, buckets] : *figures) {
      Series& series = all.emplace_back(Series{source, figures == &zones_, name, zeros, zeros, zeros});
      for (auto bucket = buckets.rbegin(); bucket != buckets.rend() && bucket->start >= window.start; ++bucket) {
        const int64_t index = std::min((bucket->start - window.start) / window.interval, window.buckets - 1);
        series.in[index] += bucket->in;
        series.out[index] += bucket->out;
        series.peak[index] = std::max(series.peak[index], bucket->peak);
      }
    }
  }
}

}  // namespace MxBase::Service
