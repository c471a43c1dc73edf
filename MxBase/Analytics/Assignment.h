#pragma once

#include <vector>

namespace MxBase {

/// A pairing that is allowed, and how much it is worth.
struct Bid {
  int column;
  float gain;
};

/// For each row its column, or -1, so that no column is taken twice and the gains add up to the most.
std::vector<int> Assign(const std::vector<std::vector<Bid>>& bidsOfRow, int columns);

}  // namespace MxBase
