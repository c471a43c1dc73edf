#pragma once

#include "MxBase/Model/Graph/Net.h"

namespace MxBase::Native {

/// Where the scores lie in a detector's first output, [1, cells, values] or [1, values, cells]. A cell none of whose
/// scores is high enough gives no box.
struct Scores {
  size_t cellAxis = 0;
  /// The first of them among a cell's values.
  int64_t first = 0;

  int64_t count = 0;
};

/// Gives a gate to each convolution that serves only the other values of the cells. False, with nothing changed, if
/// the simplified net is not built as YOLO's are.
bool GateHeads(Net& net, const Scores& scores);

}  // namespace MxBase::Native
