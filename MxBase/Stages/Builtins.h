#pragma once

#include "MxBase/Pipeline/Stage.h"

// What the files that define stages share.
namespace MxBase {

enum class Task;

StageType DecodeStageType();
StageType ShorthandStageType(Task task);
StageType PreprocessStageType();
StageType OpStageType();
StageType InferStageType();
StageType PostprocessStageType();
StageType TrackStageType();
StageType FilterStageType();
StageType AssociateStageType();
StageType CountLineStageType();
StageType ZoneStageType();
StageType PictureHealthStageType();
StageType RedactStageType();
StageType DrawStageType();
StageType MosaicStageType();
StageType WriteJsonlStageType();
StageType WriteVideoStageType();
StageType WriteImagesStageType();
StageType RecordClipsStageType();
StageType PublishVideoStageType();
StageType WriteMotStageType();
StageType WriteCountsStageType();
StageType StoreEventsStageType();
StageType PublishMqttStageType();
StageType WebhookStageType();

template <typename T>
std::unique_ptr<Stage> Create(const StageSetup& setup) {
  return std::make_unique<T>(setup);
}

/// Throws if the models before a stage find no object with one of these labels.
void CheckLabels(const FrameShape& shape, const std::vector<std::string>& labels);
/// Its `sources` key; empty for all.
std::vector<std::string> SourcesOf(const StageSetup& setup);

/// An `events` key, which takes the types that sources and stages announce.
Param EventsParam(const std::string& help);
/// A stage that has this key counts as one whose pictures leave the run.
Param UnredactedParam();

}  // namespace MxBase
