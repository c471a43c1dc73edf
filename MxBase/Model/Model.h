#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "MxBase/Core/Object.h"
#include "MxBase/Core/Params.h"
#include "MxBase/Runtime/Image.h"

namespace MxBase {

/// A model for use without a pipeline. Copies share it. Thread-safe: calls from several threads run side by side.
class Model {
 public:
  /// `name` is a card's name, or the path of a card or of a model file; missing weights are downloaded. `options` are
  /// engine, precision, min_score, classes, nms_iou, nms_across_classes and top_k, as in {{"min_score", 0.5}}. It runs
  /// on `device`; for a GPU, the option {"device", "cpu"} leaves only the preprocessing there.
  static Model Load(const std::string& name, const Params& options = {}, const Device& device = Device::Current());

  /// Attributes are filed under this, the card's name.
  const std::string& Name() const;
  const std::vector<std::string>& Labels() const;

  Findings Run(const Image& picture) const;
  /// One result for each part, in the picture's pixels. The parts are cut in one launch, and run in batches.
  std::vector<Findings> Run(const Image& picture, std::span<const Box> parts) const;

  /// The first two steps of Run, for a decoder of your own. The input has no batch axis; the outputs are in host
  /// memory.
  Tensor Preprocess(const Image& picture) const;
  std::vector<Tensor> Infer(const Tensor& input) const;

 private:
  struct State;
  explicit Model(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace MxBase
