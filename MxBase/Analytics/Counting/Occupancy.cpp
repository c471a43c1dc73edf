#include "MxBase/Analytics/Counting/Occupancy.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace MxBase {
namespace {

constexpr double kMemorySeconds = 60;
constexpr double kRounding = 1e-6;

/// From a time on: how many were surely there, and how many may have been.
struct Level {
  double time = 0;
  int64_t least = 0;
  int64_t most = 0;
};

std::vector<Level> LevelsBetween(double start, double now, std::span<const Occupancy::Presence> over,
                                 std::span<const Occupancy::Presence> ongoing) {
  std::vector<Level> levels{{start}};
  std::vector<Level> steps;
  const auto add = [&](const Level& step) {
    if (step.time > start) return steps.push_back(step);
    levels[0].least += step.least;
    levels[0].most += step.most;
  };
  for (const auto& [from, to] : over) {
    add({from, 1, 1});
    add({to, -1, -1});
  }
  for (const auto& [from, to] : ongoing) {
    add({from, 1, 1});
    if (to < now) add({to, -1, 0});
  }
  std::ranges::sort(steps, {}, &Level::time);
  for (const Level& step : steps) {
    if (step.time > levels.back().time) levels.push_back({step.time, levels.back().least, levels.back().most});
    levels.back().least += step.least;
    levels.back().most += step.most;
  }
  return levels;
}

// The first stretch from `start` on in which the count stays on one side of `count` for long enough.
std::optional<Occupancy::Change> FirstChange(std::span<const Level> levels, double start, double now, int64_t count,
                                             double debounce) {
  int side = 0;
  Occupancy::Change change;
  for (auto level = std::prev(std::ranges::upper_bound(levels, start + kRounding, {}, &Level::time));
       level != levels.end(); ++level) {
    const int sideNow = level->least > count ? 1 : level->most < count ? -1 : 0;
    const int64_t countNow = sideNow > 0 ? level->least : level->most;
    if (sideNow != side) change = {std::max(start, level->time) + debounce, countNow};
    side = sideNow;
    change.count = side > 0 ? std::min(change.count, countNow) : std::max(change.count, countNow);
    const double end = std::next(level) == levels.end() ? now : std::next(level)->time;
    if (side != 0 && change.time <= end + kRounding) return change;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Occupancy::Change> Occupancy::Update(double now, std::span<const Presence> ongoing, double debounce) {
  const double horizon = std::min(now - kMemorySeconds, std::exchange(doubtSince_, now));
  for (const Presence& presence : ongoing) doubtSince_ = std::min(doubtSince_, presence.to);
  const auto start = [&] { return std::max(last_.time, horizon) - debounce; };
  std::erase_if(over_, [&](const Presence& presence) { return presence.to < start(); });
  std::vector<Change> changes;
  if (over_.empty() && ongoing.empty() && last_.count == 0) return changes;
  const std::vector<Level> levels = LevelsBetween(start(), now, over_, ongoing);
  while (const std::optional<Change> change =
             FirstChange(levels, std::max(start(), levels[0].time), now, last_.count, debounce))
    changes.push_back(last_ = *change);
  return changes;
}

}  // namespace MxBase
