#pragma once

#include <functional>
#include <vector>

#include "MxBase/Core/Mapping.h"
#include "MxBase/Pipeline/Result.h"
#include "MxBase/Runtime/Stream.h"
#include "MxBase/SingleOp/Operator.h"

namespace MxBase {

/// A result in the making. Copies are cheap: they share pixels and tensors, which nobody may change.
struct Frame : Result {
  /// What a source leaves for the decode stage, which works on many frames at once: it gives the upright picture.
  std::function<Image(Stream&)> finishDecoding;
  /// Whether time jumped, or the source was away, before this frame.
  bool afterDiscontinuity = false;
  /// The source's usual time between frames.
  double interval = 0.04;

  /// Where a point of the source lies in `picture`.
  Mapping toPicture;

  /// A model's input, or after `infer` its outputs.
  std::vector<Tensor> tensors;
  /// Where a point of the source lies in the model's input.
  Mapping toTensor;
};

/// What a frame looks like at one point of the graph, without any data.
struct FrameShape {
  enum class Tensors { None, ModelInput, ModelOutput };

  ImageDesc picture;
  Tensors role = Tensors::None;
  std::vector<TensorDesc> tensors;
  std::string model;  ///< The card of the model that gave the outputs.
  /// What the stage launches, for the tuner.
  std::vector<OpProblem> problems;
};

}  // namespace MxBase
