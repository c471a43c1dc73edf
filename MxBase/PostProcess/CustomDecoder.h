#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "MxBase/Core/Object.h"
#include "MxBase/Core/Param.h"
#include "MxBase/Core/Port.h"
#include "MxBase/Runtime/Tensor.h"

namespace MxBase {

/// One thing that a model has seen, in the pixels of the model's input.
struct Detection {
  Box box;
  float score = 0;
  /// Its place among the model's classes, which the card's labels name.
  int classIndex = 0;
  std::vector<Keypoint> keypoints{};
};

struct DecoderContext {
  /// The card's `decoder` keys, checked.
  Params keys;
  Size input;
  /// For one picture, in the order in which the function gets them.
  std::vector<Port> outputs;
  /// How many the card names.
  int classes = 0;
  /// Nothing below it is kept, so the function may save itself that work.
  float minScore = 0;
};

/// Gets one picture's outputs: float32, contiguous and readable by the host. It runs on several workers at once.
using DecodeFunction = std::function<std::vector<Detection>(std::span<const Tensor> outputs)>;

/// An application's own way to read a detector's outputs. The library then applies the stage's `classes` and
/// `min_score`, suppresses overlaps, gives the labels, and takes the positions back to the source.
struct CustomDecoder {
  /// What `decoder:` says in a model card.
  std::string name;
  std::vector<Param> keys{};
  /// The default of a stage's `nms_iou`. With 1 nothing is suppressed.
  float nmsIou = 0.45F;
  /// Called for each size of input. It throws to refuse the outputs.
  std::function<DecodeFunction(const DecoderContext& context)> make;
};

/// For every model of the process; PipelineOptions::decoders is for one pipeline. Throws if the name is taken.
/// Thread-safe.
void RegisterDecoder(const CustomDecoder& decoder);

}  // namespace MxBase
