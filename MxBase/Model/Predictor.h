#pragma once

#include "MxBase/Model/Crops.h"
#include "MxBase/Model/SharedModel.h"

namespace MxBase {

/// The network's input, from tensors of one picture each. A batch that is not full repeats its last picture.
Tensor GatherBatch(const Network& network, std::span<const Tensor> pictures, Stream& stream);
/// Queues one run. `batch` is the network's whole input.
std::vector<Tensor> LaunchNetwork(const Network& network, std::shared_ptr<const Kernel> slot, const Tensor& batch,
                                  Stream& stream, float leastScore = 0);
std::vector<Tensor> OutputsOfPicture(const Network& network, std::vector<Tensor> outputs, size_t index);
/// As Decoder::Decode, with the model's name in what it throws.
Findings DecodeOutputs(const Decoder& decoder, const ModelCard& card, std::span<const Tensor> outputs,
                       const Mapping& toSource, const Box& bounds);

/// Runs a loaded model on many parts of one picture, and waits for it. It lasts for one call of its owner.
struct Predictor {
  /// Each gives one result for each part, in the source's pixels. Parts are in the picture's.
  std::vector<Findings> InBoxes(std::span<const Box> boxes) const;
  std::vector<Findings> Aligned(std::span<const Mapping> toInput) const;
  std::vector<Findings> InTurnedBoxes(std::span<const Corners> boxes) const;

  const ModelCard& card;
  const Network& network;
  const Decoder& decoder;
  std::shared_ptr<const Kernel> slot;
  Stream& stream;
  const Image& picture;
  Mapping pictureToSource{};
};

}  // namespace MxBase
