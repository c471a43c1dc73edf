// A row for each cell of three grids: offset, log size, objectness, and a probability for each class.
#include <algorithm>
#include <cmath>

#include "MxBase/PostProcess/Families.h"

namespace MxBase {
namespace {

constexpr std::array kStrides{8, 16, 32};
constexpr int64_t kFirstClass = 5;

void Check(std::span<const TensorDesc> outputs, const DecodeOptions& options) {
  int64_t cells = 0;
  for (const int stride : kStrides) cells += int64_t{options.input.width / stride} * (options.input.height / stride);
  ExpectOutputs(outputs, {{1, cells, kFirstClass + std::ssize(options.classIds)}}, options);
}

std::vector<Detection> Decode(std::span<const Tensor> outputs, const DecodeOptions& options) {
  const int64_t rowLength = outputs[0].GetShape()[2];
  const float* row = outputs[0].Data<float>();
  std::vector<Detection> detections;
  for (const int stride : kStrides) {
    const int columns = options.input.width / stride;
    for (int cell = 0; cell < columns * (options.input.height / stride); ++cell, row += rowLength) {
      if (row[4] < options.minScore) continue;
      const float* best = std::max_element(row + kFirstClass, row + rowLength);
      const float score = row[4] * *best;
      const int classId = options.classIds[best - row - kFirstClass];
      if (score < options.minScore || classId < 0) continue;
      const auto scale = static_cast<float>(stride);
      const int cellRow = cell / columns;
      const float x = (row[0] + static_cast<float>(cell % columns)) * scale;
      const float y = (row[1] + static_cast<float>(cellRow)) * scale;
      const float halfWidth = std::exp(row[2]) * scale / 2;
      const float halfHeight = std::exp(row[3]) * scale / 2;
      detections.push_back({{x - halfWidth, y - halfHeight, x + halfWidth, y + halfHeight}, score, classId});
    }
  }
  return detections;
}

}  // namespace

Decoder YoloxDecoder() {
  return {"yolox", 0.45F, &Check, &Decode};
}

}  // namespace MxBase
