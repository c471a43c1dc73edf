#include "MxBase/Stages/Builtins.h"

#include "MxBase/Core/Text.h"
#include "MxBase/Model/Model.h"

namespace MxBase {
namespace {

StageType DetectStageType() {
  StageType detect{
      {"detect",
       "Finds objects. It is shorthand for preprocess, infer and postprocess, filled in from the model's card.",
       PostprocessStageType().schema.params},
      nullptr,
      {"preprocess", "infer", "postprocess"}};
  for (const Param& param : InferStageType().schema.params) {
    if (detect.schema.Find(param.name) == nullptr) detect.schema.params.push_back(param);
  }
  return detect;
}

StageType OnPixels(StageType type) {
  type.needsPixels = true;
  return type;
}

}  // namespace

const std::vector<StageType>& StageTypes() {
  static const std::vector<StageType> types{DecodeStageType(),
                                            DetectStageType(),
                                            OnPixels(PreprocessStageType()),
                                            OnPixels(OpStageType()),
                                            InferStageType(),
                                            PostprocessStageType(),
                                            TrackStageType(),
                                            FilterStageType(),
                                            AssociateStageType(),
                                            CountLineStageType(),
                                            ZoneStageType(),
                                            PictureHealthStageType(),
                                            RedactStageType(),
                                            OnPixels(DrawStageType()),
                                            OnPixels(MosaicStageType()),
                                            WriteJsonlStageType(),
                                            OnPixels(WriteVideoStageType()),
                                            OnPixels(WriteImagesStageType()),
                                            OnPixels(PublishVideoStageType()),
                                            RecordClipsStageType(),
                                            WriteMotStageType(),
                                            WriteCountsStageType(),
                                            StoreEventsStageType(),
                                            PublishMqttStageType(),
                                            WebhookStageType()};
  return types;
}

void CheckLabels(const FrameShape& shape, const std::vector<std::string>& labels) {
  for (const std::string& label : labels) {
    if (shape.labels.empty() || std::ranges::count(shape.labels, label) > 0) continue;
    throw Error(ErrorCode::InvalidArgument, UnknownName("class", label, shape.labels));
  }
}

std::vector<std::string> SourcesOf(const StageSetup& setup) {
  return setup.keys.Has("sources") ? setup.keys.Texts("sources") : Value::Texts();
}

Param EventsParam(const std::string& help) {
  return Param("events", Param::Type::Texts, help)
      .OneOf({"source_up", "source_down", "line_crossed", "zone_entered", "zone_left", "loitering", "speeding",
              "occupancy_changed", "crowding", "crowding_ended", "picture_frozen", "picture_black", "picture_covered",
              "picture_blurred", "picture_recovered"});
}

Param ModelParam() {
  return {"model", Param::Type::Text, "A card's name, or the path of a card or of a model file."};
}

std::shared_ptr<Model> ModelOf(const StageSetup& setup) {
  std::shared_ptr<Model> model;
  // A path from the command line starts in the working folder.
  const std::filesystem::path base = setup.node.Where("model").line == 0 ? "" : setup.fileFolder;
  setup.Attempt("model", [&] {
    model = setup.models.Get(std::string(Trim(setup.keys.Text("model"))), base);
    model->LoadIfPresent();
  });
  return model;
}

}  // namespace MxBase
