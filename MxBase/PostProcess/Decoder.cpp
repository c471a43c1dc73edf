#include "MxBase/PostProcess/Decoder.h"

#include <algorithm>
#include <map>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/PostProcess/Families.h"

namespace MxBase {

const Decoder& FindDecoder(std::string_view name) {
  static const std::array decoders{YoloxDecoder(), DetrDecoder()};
  std::vector<std::string> names;
  for (const Decoder& decoder : decoders) {
    if (decoder.name == name) return decoder;
    names.emplace_back(decoder.name);
  }
  throw Error(ErrorCode::NotFound, UnknownName("decoder", name, names));
}

void ExpectOutputs(std::span<const TensorDesc> outputs, const std::vector<Shape>& shapes,
                   const DecodeOptions& options) {
  std::vector<std::string> actual;
  std::vector<std::string> expected;
  for (const TensorDesc& output : outputs) actual.push_back(ToString(output));
  for (const Shape& shape : shapes) expected.push_back(ToString({shape, DataType::Float32}));
  if (actual == expected) return;
  Fail(ErrorCode::Model, "it gives {}, but for {} classes at {}x{} the decoder reads {}", Join(actual, " and "),
       options.classIds.size(), options.input.width, options.input.height, Join(expected, " and "));
}

void SuppressOverlaps(std::vector<Detection>& detections, float iou) {
  std::ranges::stable_sort(detections, std::greater(), &Detection::score);
  std::map<int, std::vector<Box>> keptOfClass;
  std::vector<Detection> kept;
  for (const Detection& candidate : detections) {
    std::vector<Box>& better = keptOfClass[candidate.classId];
    if (std::ranges::any_of(better, [&](const Box& box) { return IntersectionOverUnion(box, candidate.box) > iou; }))
      continue;
    better.push_back(candidate.box);
    kept.push_back(candidate);
  }
  detections = std::move(kept);
}

}  // namespace MxBase
