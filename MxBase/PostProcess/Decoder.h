#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "MxBase/Core/Geometry.h"
#include "MxBase/Runtime/Tensor.h"

namespace MxBase {

/// In the pixels of the model's input.
struct Detection {
  Box box;
  float score = 0;
  int classId = 0;
};

struct DecodeOptions {
  Size input;
  float minScore = 0;
  /// For each class that the network scores: the id to report it under, or -1 to leave it out.
  std::vector<int> classIds;
};

/// Reads one family of detectors.
struct Decoder {
  std::string_view name;
  /// 1 for a network that gives each object once by itself.
  float usualNmsIou;
  /// Throws, naming the shapes, unless this decoder can read such outputs.
  void (*check)(std::span<const TensorDesc> outputs, const DecodeOptions& options);
  /// Each candidate counts for its best class only. The tensors are contiguous and readable by the host.
  std::vector<Detection> (*decode)(std::span<const Tensor> outputs, const DecodeOptions& options);
};

const Decoder& FindDecoder(std::string_view name);

/// Sorts by falling score, and drops each box that overlaps a better one of its class by more than `iou`.
void SuppressOverlaps(std::vector<Detection>& detections, float iou);

}  // namespace MxBase
