#pragma once

#include <optional>

#include "MxBase/Model/Graph/Net.h"
#include "MxBase/Ops/Layers/Layer.h"

namespace MxBase::Native {

struct Buffer {
  enum class Home { Arena, Band, Input, Output, Constant };

  Home home = Home::Arena;
  int64_t floats = 0;
  /// Its offset in the arena, or the number of the output.
  int64_t place = 0;
  Values values;
};

/// A tensor in a buffer. Its strides may be 0 or negative.
struct View : Layout {
  size_t buffer = 0;
  int64_t offset = 0;
};

/// One launch of a layer.
struct Step {
  Operation operation;
  std::vector<View> inputs;
  View output;
  std::string name;
  /// With a gate, the view of its scores.
  Gate gate;
  std::optional<View> scores;

  /// All that it reads, and then what it writes.
  std::vector<View*> Views();
};

/// A net as launches on memory.
struct Steps {
  std::vector<Buffer> buffers;
  std::vector<Step> list;
};

/// Pictures get their channels last. Reshapes, transposes and slices become views where strides can say them, and
/// concats become copies.
Steps Lower(const Net& net);

/// Drops each copy whose source can be written straight to its place.
void ElideCopies(Steps& steps);

/// The same elements in reading order under another shape, if no copy is needed for that.
std::optional<View> Reshaped(const View& view, const Shape& shape);
View Transposed(View view, const Shape& order);
bool IsUnbroken(const View& view, size_t axis);
/// Whether its channels are last, and its pixels evenly spaced.
bool IsPicture(const View& view);
/// The axes from the outermost in memory to the innermost.
Shape MemoryOrder(const View& view);

}  // namespace MxBase::Native
