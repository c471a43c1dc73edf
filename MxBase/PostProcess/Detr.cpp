// For each query: logits whose last entry means "no object", and a box as center and size in fractions of the input.
#include <algorithm>
#include <cmath>

#include "MxBase/PostProcess/Families.h"

namespace MxBase {
namespace {

void Check(std::span<const TensorDesc> outputs, const DecodeOptions& options) {
  const int64_t queries = !outputs.empty() && outputs[0].shape.Rank() == 3 ? outputs[0].shape[1] : 100;
  ExpectOutputs(outputs, {{1, queries, std::ssize(options.classIds) + 1}, {1, queries, 4}}, options);
}

std::vector<Detection> Decode(std::span<const Tensor> outputs, const DecodeOptions& options) {
  const int64_t classes = std::ssize(options.classIds);
  const auto width = static_cast<float>(options.input.width);
  const auto height = static_cast<float>(options.input.height);
  std::vector<Detection> detections;
  for (int64_t query = 0; query < outputs[0].GetShape()[1]; ++query) {
    const float* logits = outputs[0].Data<float>() + query * (classes + 1);
    const float* best = std::max_element(logits, logits + classes);
    float sum = 0;
    for (int64_t c = 0; c <= classes; ++c) sum += std::exp(logits[c] - *best);
    const float score = 1 / sum;
    const int classId = options.classIds[best - logits];
    if (score < options.minScore || classId < 0) continue;
    const float* box = outputs[1].Data<float>() + query * 4;
    detections.push_back({{(box[0] - box[2] / 2) * width, (box[1] - box[3] / 2) * height, (box[0] + box[2] / 2) * width,
                           (box[1] + box[3] / 2) * height},
                          score,
                          classId});
  }
  return detections;
}

}  // namespace

Decoder DetrDecoder() {
  return {"detr", 1, &Check, &Decode};
}

}  // namespace MxBase
