// A k-d tree of the boxes' centers, in which each node knows the bounds of its boxes.
#include "MxBase/Analytics/BoxIndex.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace MxBase {
namespace {

constexpr size_t kLeafSize = 8;

bool Touch(const Box& a, const Box& b) {
  return a.x0 <= b.x1 && b.x0 <= a.x1 && a.y0 <= b.y1 && b.y0 <= a.y1;
}

Box Around(const Box& a, const Box& b) {
  return {std::min(a.x0, b.x0), std::min(a.y0, b.y0), std::max(a.x1, b.x1), std::max(a.y1, b.y1)};
}

float Along(const Box& box, bool x) {
  return x ? box.Center().x : box.Center().y;
}

}  // namespace

BoxIndex::BoxIndex(const std::vector<Box>& boxes) {
  entries_.reserve(boxes.size());
  for (int i = 0; i < std::ssize(boxes); ++i) {
    // What is not a number cannot be sorted.
    if (std::isfinite(boxes[i].Center().x + boxes[i].Center().y)) entries_.push_back({boxes[i], i});
  }
  if (!entries_.empty()) Build(0, 0, entries_.size());
}

const std::vector<int>& BoxIndex::Touching(const Box& region) {
  found_.clear();
  size_t budget = kBudget;
  if (!entries_.empty()) Search(0, 0, entries_.size(), region, budget);
  return found_;
}

void BoxIndex::Build(size_t node, size_t begin, size_t end) {
  const std::span entries = std::span(entries_).subspan(begin, end - begin);
  Box bounds = entries[0].box;
  Box centers{INFINITY, INFINITY, -INFINITY, -INFINITY};
  for (const Entry& entry : entries) {
    const auto [x, y] = entry.box.Center();
    bounds = Around(bounds, entry.box);
    centers = Around(centers, {x, y, x, y});
  }
  nodes_.resize(std::max(nodes_.size(), node + 1));
  nodes_[node].bounds = bounds;
  if (entries.size() <= kLeafSize) return;

  const bool splitsX = centers.Width() >= centers.Height();
  const size_t half = entries.size() / 2;
  std::ranges::nth_element(entries, entries.begin() + static_cast<ptrdiff_t>(half), {},
                           [&](const Entry& entry) { return std::pair(Along(entry.box, splitsX), entry.position); });
  nodes_[node].splitsX = splitsX;
  nodes_[node].split = Along(entries[half].box, splitsX);
  Build(2 * node + 1, begin, begin + half);
  Build(2 * node + 2, begin + half, end);
}

void BoxIndex::Search(size_t node, size_t begin, size_t end, const Box& region, size_t& budget) {
  if (budget == 0 || !Touch(nodes_[node].bounds, region)) return;
  if (end - begin <= kLeafSize) {
    for (size_t i = begin; i < end && budget > 0; ++i, --budget) {
      if (Touch(entries_[i].box, region)) found_.push_back(entries_[i].position);
    }
    return;
  }
  const size_t middle = begin + (end - begin) / 2;
  const bool lowerFirst = Along(region, nodes_[node].splitsX) <= nodes_[node].split;
  if (lowerFirst) Search(2 * node + 1, begin, middle, region, budget);
  Search(2 * node + 2, middle, end, region, budget);
  if (!lowerFirst) Search(2 * node + 1, begin, middle, region, budget);
}

}  // namespace MxBase
