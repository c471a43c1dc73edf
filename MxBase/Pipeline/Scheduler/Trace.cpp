#include "MxBase/Pipeline/Scheduler/Trace.h"

#include <fmt/core.h>

#include <array>
#include <nlohmann/json.hpp>

#include "MxBase/Core/Files.h"

namespace MxBase {
namespace {

constexpr std::array kCategories{"read", "stage", "timer", "write"};
constexpr size_t kBytesOfOneWrite = size_t{1} << 20;

std::string Quoted(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

double Microseconds(Trace::Clock::duration duration) {
  return std::chrono::duration<double, std::micro>(duration).count();
}

}  // namespace

void Trace::Add(Work work, const std::string& stage, const std::string& source, std::optional<int64_t> frame,
                Clock::time_point start) {
  const Clock::time_point end = Clock::now();
  const std::scoped_lock lock(mutex_);
  if (stopped_) return;
  overflowed_ = slices_.size() == kMostSlices;
  if (overflowed_) return;
  const auto [track, added] = tracks_.try_emplace(std::this_thread::get_id());
  if (added) {
    track->second = {static_cast<int>(tracks_.size()),
                     work == Work::Offloaded ? stage + " writer" : fmt::format("worker {}", ++workers_)};
  }
  slices_.push_back(
      {work, track->second.number, &*names_.insert(stage).first, &*names_.insert(source).first, frame, start, end});
}

void Trace::Restart() {
  const std::scoped_lock lock(mutex_);
  slices_.clear();
  overflowed_ = false;
}

void Trace::Stop() {
  const std::scoped_lock lock(mutex_);
  stopped_ = true;
}

bool Trace::Overflowed() const {
  const std::scoped_lock lock(mutex_);
  return overflowed_;
}

void Trace::Write(OutputFile& file) const {
  const std::scoped_lock lock(mutex_);
  std::string text = R"({"displayTimeUnit":"ms","traceEvents":[)"
                     "\n"
                     R"({"ph":"M","pid":1,"name":"process_name","args":{"name":"MxBase"}})";
  for (const auto& [thread, track] : tracks_) {
    text += ",\n" + fmt::format(R"({{"ph":"M","pid":1,"tid":{},"name":"thread_name","args":{{"name":{}}}}})",
                                track.number, Quoted(track.name));
  }
  for (const Slice& slice : slices_) {
    text += ",\n" + fmt::format(R"({{"ph":"X","pid":1,"tid":{},"name":{},"cat":"{}","ts":{:.3f},"dur":{:.3f},)"
                                R"("args":{{"source":{}{}}}}})",
                                slice.track, Quoted(*slice.stage), kCategories[static_cast<size_t>(slice.work)],
                                Microseconds(slice.start - origin_), Microseconds(slice.end - slice.start),
                                Quoted(*slice.source), slice.frame ? fmt::format(R"(,"frame":{})", *slice.frame) : "");
    if (text.size() < kBytesOfOneWrite) continue;
    file.Write(text);
    text.clear();
  }
  file.Write(text + "\n]}\n");
}

}  // namespace MxBase
