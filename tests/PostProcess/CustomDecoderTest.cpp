#include "MxBase/Model/Cards/ModelCard.h"
#include "tests/PostProcess/Decoding.h"

namespace MxBase {
namespace {

DecoderSpec SpecOf(const std::string& decoder) {
  const std::string text =
      "{weights: {file: m.onnx}, preprocess: {size: [32, 32]}, labels: [cat, dog], decoder: " + decoder + "}";
  return ModelCard::Parse(text, "cards/m.yaml").decoder;
}

void RegisterFinding(const std::string& name, const std::vector<Detection>& detections) {
  RegisterDecoder({.name = name, .make = [detections](const DecoderContext&) {
                     return [detections](std::span<const Tensor>) { return detections; };
                   }});
}

TEST(CustomDecoder, TheLibrarySuppressesNamesAndMapsWhatItFinds) {
  RegisterFinding("pets", {{{0, 0, 10, 11}, 0.8F, 1},
                           {{0, 0, 10, 10}, 0.9F, 1, {{3, 4, 0.5F}}},
                           {{20, 20, 30, 30}, 0.1F, 0},
                           {{NAN, 20, 30, 30}, 0.9F, 0}});
  const Findings found =
      MakeDecoder(SpecOf("pets"), {}, {32, 32}, {.stage = "s"})->Decode({}, {.xx = 2, .yy = 2}, {0, 0, 64, 64});
  const Object dog{
      .box = {0, 0, 20, 20}, .score = 0.9F, .classId = 1, .label = "dog", .stage = "s", .keypoints = {{6, 8, 0.5F}}};
  EXPECT_EQ(found.objects, std::vector{dog});
}

TEST(CustomDecoder, AClassThatTheCardLacksIsAnError) {
  RegisterFinding("third", {{{0, 0, 10, 10}, 0.9F, 2}});
  EXPECT_ERROR(MakeDecoder(SpecOf("third"), {}, {32, 32}, {})->Decode({}, {}, {}), Model,
               "the class 2, but there are 2");
}

TEST(CustomDecoder, APathIsRelativeToTheCard) {
  const auto refuse = [](const DecoderContext& context) -> DecodeFunction {
    throw Error(ErrorCode::NotFound, context.keys.Text("anchors"));
  };
  RegisterDecoder({.name = "anchored", .keys = {Param("anchors", Param::Type::Text, "").IsPath()}, .make = refuse});
  EXPECT_ERROR(MakeDecoder(SpecOf("{type: anchored, anchors: a.txt}"), {}, {}, {}), NotFound, "cards/a.txt");
}

TEST(CustomDecoder, ABuiltInNameIsRefused) {
  EXPECT_ERROR(RegisterFinding("yolox", {}), InvalidArgument, "MxBase's own");
}

}  // namespace
}  // namespace MxBase
