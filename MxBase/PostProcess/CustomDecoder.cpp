#include <cmath>

#include "MxBase/Core/Extensions.h"
#include "MxBase/PostProcess/Detector.h"

namespace MxBase {
namespace {

Extensions<CustomDecoder>& Registered() {
  static auto* const decoders = new Extensions<CustomDecoder>("decoder", [](const CustomDecoder& decoder) {
    CheckExtension("decoder", decoder.name, decoder.keys, DecoderSchema().Find("type")->choices, {"type", "outputs"});
    if (!(decoder.nmsIou >= 0 && decoder.nmsIou <= 1))
      Fail(ErrorCode::InvalidArgument, "the 'nmsIou' of the decoder '{}' must be from 0 to 1", decoder.name);
    if (!decoder.make) Fail(ErrorCode::InvalidArgument, "the decoder '{}' needs a 'make'", decoder.name);
  });
  return *decoders;
}

class FunctionDecoder final : public Detector {
 public:
  explicit FunctionDecoder(const DecoderSetup& setup)
      : Detector(setup, ClassesOfCard(setup.spec), setup.spec.custom->nmsIou), name_(setup.spec.custom->name) {
    const int named = setup.spec.labels.empty() ? 0 : static_cast<int>(GetClasses().Outputs());
    decode_ = setup.spec.custom->make({setup.spec.keys, setup.input, setup.outputs, named, GetClasses().LowestScore()});
    if (!decode_) Fail(ErrorCode::InvalidArgument, "the 'make' of the decoder '{}' gave no function", name_);
  }

 private:
  std::vector<Candidate> Find(std::span<const Tensor> outputs) const override {
    std::vector<Candidate> candidates;
    for (Detection& found : decode_(outputs)) {
      if (found.classIndex < 0 || found.classIndex >= GetClasses().Outputs()) {
        Fail(ErrorCode::Model, "the decoder '{}' gave the class {}, but there are {}", name_, found.classIndex,
             GetClasses().Outputs());
      }
      const Box& box = found.box;
      if (std::isfinite(box.x0 + box.y0 + box.x1 + box.y1 + found.score) &&
          GetClasses().Keeps(found.classIndex, found.score)) {
        candidates.push_back({box, found.score, found.classIndex, 0, std::move(found.keypoints)});
      }
    }
    return candidates;
  }

  void Enrich(Object& object, const Candidate& candidate, std::span<const Tensor> /*outputs*/,
              const Mapping& toSource) const override {
    for (const Keypoint& point : candidate.keypoints)
      object.keypoints.push_back(KeypointAt(toSource, point.x, point.y, point.score));
  }

  std::string name_;
  DecodeFunction decode_;
};

}  // namespace

void RegisterDecoder(const CustomDecoder& decoder) {
  Registered().Add(decoder);
}

std::vector<CustomDecoder> CustomDecoders(const std::vector<CustomDecoder>& own) {
  return Registered().With(own);
}

Schema DecoderSchema(const CustomDecoder& decoder) {
  Schema schema{"decoder", "", {Param("type", Param::Type::Text, ""), *DecoderSchema().Find("outputs")}};
  schema.params.insert(schema.params.end(), decoder.keys.begin(), decoder.keys.end());
  return schema;
}

OwnedDecoder MakeCustom(const DecoderSetup& setup) {
  return std::make_unique<FunctionDecoder>(setup);
}

}  // namespace MxBase
