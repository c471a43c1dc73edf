#include "MxBase/Model/Preprocessing.h"
#include "MxBase/Stages/Models/ModelStages.h"
#include "MxBase/Stages/Pictures/OperatorStage.h"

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
  const auto choose = std::make_shared<SpecializedInput::Chooser>();
  const Params general = PreprocessingSchema().Complete(keys);
  const auto launch = [choose, general](OperatorStage::Draft& draft) {
    Params preprocessing = general;
    draft.specialized = *choose ? (*choose)(UsedSize(general, draft.picture.Desc())) : nullptr;
    if (draft.specialized != nullptr) {
      for (const char* key : {"size", "layout"})
        preprocessing.Set(key, draft.specialized->Card().preprocessing.All().at(key));
    }
    draft.SetTensors(draft.Launch(draft.picture.Planes(), PreprocessingOperators(preprocessing, draft.picture.Desc())));
  };
  const auto meet = [choose, general](const Attachments& offers) {
    if (const auto* input = offers.Find<SpecializedInput>()) *choose = input->promise(PreprocessedDesc(general));
  };
  return std::make_unique<OperatorStage>(setup.device, OperatorStage::Step{launch, /*startsOver=*/true, meet});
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
  return {schema, {.staysOnStream = true, .needsPixels = true}, &CreatePreprocess};
}

}  // namespace MxBase
