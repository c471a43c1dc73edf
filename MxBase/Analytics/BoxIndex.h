#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "MxBase/Core/Geometry.h"

namespace MxBase {

/// Finds the boxes that touch a region, in a time that does not depend on how many are piled up there.
class BoxIndex {
 public:
  /// The most boxes that one search looks at.
  static constexpr size_t kBudget = 128;
  /// Holds a position in the list, and is never found.
  static constexpr Box kLeftOut{NAN, NAN, NAN, NAN};

  explicit BoxIndex(const std::vector<Box>& boxes);
  template <typename Items, typename BoxOf>
  BoxIndex(const Items& items, BoxOf boxOf) : BoxIndex(Collect(items, boxOf)) {}

  /// Their positions in the list that it was made from. In a pile, only those around the region's center are found.
  /// The answer holds until the next search.
  const std::vector<int>& Touching(const Box& region);

 private:
  struct Entry {
    Box box;
    int position = 0;
  };
  /// Of a range of entries. The halves of node n are the nodes 2n + 1 and 2n + 2.
  struct Node {
    Box bounds;
    bool splitsX = false;
    float split = 0;
  };

  template <typename Items, typename BoxOf>
  static std::vector<Box> Collect(const Items& items, BoxOf boxOf) {
    std::vector<Box> boxes;
    boxes.reserve(std::size(items));
    for (const auto& item : items) boxes.push_back(std::invoke(boxOf, item));
    return boxes;
  }

  void Build(size_t node, size_t begin, size_t end);
  void Search(size_t node, size_t begin, size_t end, const Box& region, size_t& budget);

  std::vector<Entry> entries_;
  std::vector<Node> nodes_;
  std::vector<int> found_;
};

}  // namespace MxBase
