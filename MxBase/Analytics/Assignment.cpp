// Shortest augmenting paths on the sparse graph. Each row also has a column of its own, worth nothing, for staying
// alone.
#include "MxBase/Analytics/Assignment.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace MxBase {

std::vector<int> Assign(const std::vector<std::vector<Bid>>& bidsOfRow, int columns) {
  constexpr double kFar = std::numeric_limits<double>::infinity();
  struct Column {
    double price = 0;
    int owner = -1;
    double distance = kFar;
    int reachedFrom = -1;
    bool settled = false;
  };
  const auto rows = static_cast<int>(bidsOfRow.size());
  std::vector<Column> all(columns + rows);
  std::vector<int> columnOf(rows, -1);
  std::vector<double> profit(rows);
  std::vector<int> reached;

  for (int start = 0; start < rows; ++start) {
    int row = start;
    double soFar = 0;
    int nearest = -1;
    while (row >= 0) {
      const auto relax = [&](int index, double gain) {
        Column& column = all[index];
        const double distance = soFar + profit[row] + column.price - gain;
        if (column.settled || distance >= column.distance) return;
        if (column.distance == kFar) reached.push_back(index);
        column.distance = distance;
        column.reachedFrom = row;
      };
      for (const Bid& bid : bidsOfRow[row]) relax(bid.column, bid.gain);
      relax(columns + row, 0);
      nearest = *std::ranges::min_element(reached, {},
                                          [&](int index) { return all[index].settled ? kFar : all[index].distance; });
      all[nearest].settled = true;
      soFar = all[nearest].distance;
      row = all[nearest].owner;
    }
    profit[start] -= soFar;
    for (const int index : reached) {
      Column& column = all[index];
      const double slack = column.settled ? soFar - column.distance : 0;
      column.price += slack;
      if (column.owner >= 0) profit[column.owner] -= slack;
      column.distance = kFar;
      column.settled = false;
    }
    reached.clear();
    for (int index = nearest; index >= 0;) {
      all[index].owner = all[index].reachedFrom;
      index = std::exchange(columnOf[all[index].owner], index);
    }
  }
  std::ranges::replace_if(columnOf, [&](int column) { return column >= columns; }, -1);
  return columnOf;
}

}  // namespace MxBase
