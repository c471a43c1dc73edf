#pragma once

#include <vector>

namespace MxBase {

/// A pairing that is allowed, and how much it is worth.
struct Bid {
  int column;
  float gain;
};

/// For each row its column, or -1, so that no column is taken twice and the gains add up to the most. The time grows
/// with the number of bids and no faster. The price is paid in a pile: only a row's 16 best bids count, and to place it
/// no more than 64 others are asked to move.
std::vector<int> Assign(std::vector<std::vector<Bid>> bidsOfRow, int columns);

}  // namespace MxBase
