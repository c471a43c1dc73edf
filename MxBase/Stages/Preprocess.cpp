#include "MxBase/Model/Model.h"
#include "MxBase/Model/Preprocessing.h"
#include "MxBase/Pipeline/PictureOps.h"
#include "MxBase/Stages/Builtins.h"

namespace MxBase {
namespace {

class Preprocess final : public Stage {
 public:
  explicit Preprocess(const StageSetup& setup) : device_(setup.device) {
    Params keys;
    if (setup.keys.Has("model")) {
      const std::shared_ptr<Model> model = ModelOf(setup);
      if (!model) return;
      keys = model->Card().preprocessing;
    }
    for (const auto& [key, value] : setup.keys.All()) {
      if (PreprocessingSchema().Find(key) != nullptr) keys.Set(key, value);
    }
    if (!keys.Has("size")) throw Error(ErrorCode::InvalidArgument, "preprocess needs a 'model' or a 'size'");
    preprocessing_ = PreprocessingSchema().Complete(keys);
  }

  std::vector<std::string> Describe(FrameShape& shape) override {
    const std::shared_ptr<const Plan> plan = PlanFor(shape.picture);
    shape.role = FrameShape::Tensors::ModelInput;
    shape.tensors = plan->OutputDescs();
    return plan->Report();
  }

  void Process(Frame& frame, StageContext& context) override {
    const std::shared_ptr<const Plan> plan = PlanFor(frame.picture.Desc());
    frame.tensors = plan->Launch(context.GetStream(), frame.picture.Planes());
    frame.toTensor = frame.toPicture.Then(plan->GetMapping());
  }

 private:
  std::shared_ptr<const Plan> PlanFor(const ImageDesc& picture) {
    return plans_.For(device_, picture, [&] { return PreprocessingOperators(preprocessing_, picture); });
  }

  Device device_;
  Params preprocessing_;
  PlanCache plans_;
};

}  // namespace

StageType PreprocessStageType() {
  Schema schema{
      "preprocess",
      "Turns the picture into a model's input in one fused pass. With `model`, the card gives the other keys.",
      {ModelParam()}};
  for (Param param : PreprocessingSchema().params) {
    if (param.fallback) param.help += " Without a card: " + param.fallback->ToString() + ".";
    param.fallback.reset();
    param.required = false;
    schema.params.push_back(std::move(param));
  }
  return {schema, &Create<Preprocess>};
}

}  // namespace MxBase
