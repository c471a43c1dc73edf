#include "MxBase/Stages/Builtins.h"

#include "MxBase/Core/Text.h"
#include "MxBase/PostProcess/Decoder.h"

namespace MxBase {
namespace {

StageType OnPixels(StageType type) {
  type.needsPixels = true;
  return type;
}

}  // namespace

const std::vector<StageType>& StageTypes() {
  static const std::vector<StageType> types{DecodeStageType(),
                                            OnPixels(ShorthandStageType(Task::Detect)),
                                            OnPixels(ShorthandStageType(Task::Classify)),
                                            OnPixels(ShorthandStageType(Task::Embed)),
                                            OnPixels(ShorthandStageType(Task::Segment)),
                                            OnPixels(ShorthandStageType(Task::ReadText)),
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
    if (std::ranges::count(shape.customLabels, label) > 0) continue;
    throw Error(ErrorCode::InvalidArgument, UnknownName("class", label, shape.labels));
  }
}

std::vector<std::string> SourcesOf(const StageSetup& setup) {
  return setup.keys.Has("sources") ? setup.keys.Texts("sources") : Value::Texts();
}

Param UnredactedParam() {
  return Param("unredacted", Param::Type::Flag, "Lets it show what a `redact` stage hides.").Default(false);
}

Param EventsParam(const std::string& help) {
  return Param("events", Param::Type::Texts, help)
      .OneOf({"source_up", "source_down", "line_crossed", "zone_entered", "zone_left", "loitering", "speeding",
              "occupancy_changed", "crowding", "crowding_ended", "picture_frozen", "picture_black", "picture_covered",
              "picture_blurred", "picture_recovered", "disk_low", "disk_ok"});
}

}  // namespace MxBase
