// Shortest augmenting paths on the sparse graph. Each row also has a column of its own, worth nothing, for staying
// alone.
#include "MxBase/Analytics/Assignment.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <utility>

namespace MxBase {
namespace {

constexpr size_t kMostBids = 16;
constexpr int kMostAsked = 64;
constexpr double kFar = std::numeric_limits<double>::infinity();

class Market {
 public:
  Market(const std::vector<std::vector<Bid>>& bidsOfRow, int columns)
      : bidsOfRow_(bidsOfRow),
        firstOwn_(columns),
        columns_(columns + bidsOfRow.size()),
        columnOf_(bidsOfRow.size(), -1),
        profit_(bidsOfRow.size()) {}

  std::vector<int> Solve() && {
    for (int row = 0; row < std::ssize(columnOf_); ++row) {
      if (!bidsOfRow_[row].empty()) Place(row);
    }
    std::ranges::replace_if(columnOf_, [&](int column) { return column >= firstOwn_; }, -1);
    return std::move(columnOf_);
  }

 private:
  struct Column {
    double price = 0;
    int owner = -1;
    double distance = kFar;
    int reachedFrom = -1;
    bool settled = false;
  };

  void Place(int start) {
    nearestFree_ = -1;
    Explore(start, 0);
    double soFar = 0;
    for (int asked = 0;; ++asked) {
      const int owned = PopNearestOwned();
      const double toFree = columns_[nearestFree_].distance;
      if (owned < 0 || columns_[owned].distance >= toFree) {
        soFar = toFree;
        break;
      }
      if (asked == kMostAsked) break;
      columns_[owned].settled = true;
      soFar = columns_[owned].distance;
      Explore(columns_[owned].owner, soFar);
    }
    Reprice(start, soFar);
    for (int index = nearestFree_; index >= 0;) {
      columns_[index].owner = columns_[index].reachedFrom;
      index = std::exchange(columnOf_[columns_[index].owner], index);
    }
  }

  void Explore(int row, double soFar) {
    const auto relax = [&](int index, double gain) {
      Column& column = columns_[index];
      const double distance = soFar + profit_[row] + column.price - gain;
      if (column.settled || distance >= column.distance) return;
      if (column.distance == kFar) reached_.push_back(index);
      column.distance = distance;
      column.reachedFrom = row;
      if (column.owner >= 0) {
        owned_.emplace_back(distance, index);
        std::ranges::push_heap(owned_, std::greater());
      } else if (nearestFree_ < 0 || distance < columns_[nearestFree_].distance) {
        nearestFree_ = index;
      }
    };
    for (const Bid& bid : bidsOfRow_[row]) relax(bid.column, bid.gain);
    relax(firstOwn_ + row, 0);
  }

  int PopNearestOwned() {
    while (!owned_.empty()) {
      std::ranges::pop_heap(owned_, std::greater());
      const int index = owned_.back().second;
      owned_.pop_back();
      if (!columns_[index].settled) return index;
    }
    return -1;
  }

  void Reprice(int start, double soFar) {
    profit_[start] -= soFar;
    for (const int index : reached_) {
      Column& column = columns_[index];
      const double slack = column.settled ? soFar - column.distance : 0;
      column.price += slack;
      if (column.owner >= 0) profit_[column.owner] -= slack;
      column.distance = kFar;
      column.settled = false;
    }
    reached_.clear();
    owned_.clear();
  }

  const std::vector<std::vector<Bid>>& bidsOfRow_;
  int firstOwn_;
  std::vector<Column> columns_;
  std::vector<int> columnOf_;
  std::vector<double> profit_;

  // Of the search for one row's place.
  std::vector<int> reached_;
  std::vector<std::pair<double, int>> owned_;
  int nearestFree_ = -1;
};

}  // namespace

std::vector<int> Assign(std::vector<std::vector<Bid>> bidsOfRow, int columns) {
  for (int row = 0; row < std::ssize(bidsOfRow); ++row) {
    std::vector<Bid>& bids = bidsOfRow[row];
    if (bids.size() <= kMostBids) continue;
    // Among equals each row prefers other columns, so that all do not keep the same few.
    const auto rank = [&](const Bid& bid) {
      return std::pair(-bid.gain, (bid.column + columns - row % columns) % columns);
    };
    std::ranges::nth_element(bids, bids.begin() + kMostBids, {}, rank);
    bids.resize(kMostBids);
  }
  return Market(bidsOfRow, columns).Solve();
}

}  // namespace MxBase
