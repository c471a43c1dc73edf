#pragma once

#include <functional>
#include <vector>

#include "MxBase/Core/Port.h"
#include "MxBase/Runtime/Tensor.h"

namespace MxBase {

/// Whether an engine's account of an output leaves something open: an axis is -1, or it knows of no axes.
bool IsOpen(const Shape& shape);

/// Runs a network on a batch and gives the shapes that came out.
using Trial = std::function<std::vector<Shape>(const Tensor& batch)>;

/// Settles open axes by trial runs. One whose length the data decide gets a fixed capacity. `selects` says that the
/// graph has an operator that could make one so.
std::vector<Port> SettleOutputs(std::vector<Port> declared, const TensorDesc& batch, bool selects, const Trial& trial);

/// What a run gave, with the rank of `room`. Throws if it has another, or does not fit.
Shape ShapeWithin(const Shape& shape, const Shape& room);

/// Copies what a run gave into the start of each axis of `output`, and fills the rest with zeros.
void CopyPadded(const float* values, const Shape& shape, const Tensor& output);

}  // namespace MxBase
