#pragma once

#include "MxBase/Pipeline/Stage.h"

// What the files that define stages share.
namespace MxBase {

class Model;

StageType DecodeStageType();
StageType PreprocessStageType();
StageType OpStageType();
StageType InferStageType();
StageType PostprocessStageType();
StageType DrawStageType();
StageType MosaicStageType();
StageType WriteJsonlStageType();
StageType WriteVideoStageType();
StageType WriteImagesStageType();
StageType PublishVideoStageType();

template <typename T>
std::unique_ptr<Stage> Create(const StageSetup& setup) {
  return std::make_unique<T>(setup);
}

Param ModelParam();
/// The model that the stage's `model` key names, loaded if its weights are here. Null, and reported, if it is wrong.
std::shared_ptr<Model> ModelOf(const StageSetup& setup);

}  // namespace MxBase
