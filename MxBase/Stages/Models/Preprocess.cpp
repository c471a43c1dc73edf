#include "MxBase/Model/Preprocessing.h"
#include "MxBase/Stages/Models/ModelStages.h"
#include "MxBase/Stages/OperatorStage.h"

namespace MxBase {

std::unique_ptr<Stage> CreatePreprocess(const StageSetup& setup) {
  Params keys;
  if (setup.keys.Has("model")) {
    const ModelCard* card = CardOf(setup);
    if (card == nullptr) return nullptr;
    keys = card->preprocessing;
  }
  for (const auto& [key, value] : setup.keys.All()) {
    if (PreprocessingSchema().Find(key) != nullptr) keys.Set(key, value);
  }
  if (!keys.Has("size")) throw Error(ErrorCode::InvalidArgument, "preprocess needs a 'model' or a 'size'");
  const auto launch = [preprocessing = PreprocessingSchema().Complete(keys)](OperatorStage::Draft& draft) {
    draft.SetTensors(draft.Launch(draft.picture.Planes(), PreprocessingOperators(preprocessing, draft.picture.Desc())));
  };
  return std::make_unique<OperatorStage>(setup.device, OperatorStage::Step{.launch = launch, .startsOver = true});
}

StageType PreprocessStageType() {
  Schema schema{
      "preprocess",
      "Turns the picture into a model's input in one fused pass. With `model`, the card gives the other keys.",
      {ModelParam()}};
  for (Param param : PreprocessingSchema().params) {
    if (param.name == "landmarks") continue;
    if (param.fallback) param.help += " Without a card: " + param.fallback->ToString() + ".";
    param.fallback.reset();
    param.required = false;
    schema.params.push_back(std::move(param));
  }
  return {schema, &CreatePreprocess};
}

}  // namespace MxBase
