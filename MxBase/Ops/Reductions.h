#pragma once

#include "MxBase/SingleOp/Operator.h"

namespace MxBase {

/// Sums, then choices of an element, then those that keep the shape. Code relies on this order.
enum class Reduction { Sum, AbsSum, SquareSum, Mean, Min, Max, ArgMax, MinMax, Sort, SortIndices, Softmax };

/// The input as [outer, length, inner]: `outer * inner` lines, each of `length` elements that lie `inner` apart.
struct LineTask {
  Reduction reduction = Reduction::Sum;
  int64_t outer = 1;
  int64_t length = 1;
  int64_t inner = 1;
  bool descending = false;
};

LineTask LineTaskOf(const OpProblem& problem);

/// Fills the outputs of min_max from the two values and their places among all the input's elements.
void StoreMinMax(const Command& command, double min, int64_t minAt, double max, int64_t maxAt);

/// The fast variant of every operator that has a LineTask.
KernelVariant FastLines(const char* name);

}  // namespace MxBase
