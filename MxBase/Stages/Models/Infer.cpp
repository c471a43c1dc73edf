#include "MxBase/Core/Fail.h"
#include "MxBase/Model/ModelKeys.h"
#include "MxBase/Model/Preprocessing.h"
#include "MxBase/Stages/Models/ModelStages.h"

namespace MxBase {
namespace {

class Infer final : public Stage {
 public:
  explicit Infer(const StageSetup& setup)
      : device_(setup.device),
        model_(ModelOf(setup)),
        precision_(setup.keys.Text("precision")),
        batchTimeout_(setup.keys.Number("batch_timeout")) {
    if (model_) picture_ = PreprocessedDesc(model_->Card().preprocessing);
  }

  std::vector<std::string> Describe(FrameShape& shape) override {
    if (shape.role != FrameShape::Tensors::ModelInput) {
      Fail(ErrorCode::InvalidArgument, "infer needs a model's input: put a 'preprocess' stage before it");
    }
    CheckInput(shape.tensors[0]);
    shape.role = FrameShape::Tensors::ModelOutput;
    shape.model = model_;
    shape.tensors.clear();
    if (const Network* network = model_->LoadIfPresent()) {
      for (const Port& output : network->OutputsOfOne()) shape.tensors.push_back(output.desc);
    }
    return model_->Describe(precision_, device_);
  }

  void Prepare(const RunSetup& setup) override {
    network_ = &model_->Load(setup.stop);
    slots_ = &model_->Slots(precision_, device_, /*busy=*/!setup.live);
  }

  Batching GetBatching() const override { return {network_->BatchSize(), batchTimeout_}; }

  void Process(Frame&, StageContext& context) override {
    const std::vector<Frame*> frames = context.Batch();
    std::vector<Tensor> pictures;
    for (const Frame* frame : frames) {
      if (frame->tensors.empty())
        Fail(ErrorCode::InvalidArgument, "no stage before it made a model's input for '{}'", frame->source);
      CheckInput(pictures.emplace_back(frame->tensors[0]).Desc());
    }
    std::shared_ptr<const Kernel> slot = slots_->TryLease();
    if (!slot) return slots_->WhenFree(context.Postpone());

    Stream& stream = context.GetStream();
    const std::vector<Tensor> outputs =
        LaunchNetwork(*network_, std::move(slot), GatherBatch(*network_, pictures, stream), stream);
    for (size_t i = 0; i < frames.size(); ++i) frames[i]->tensors = OutputsOfPicture(*network_, outputs, i);
  }

 private:
  void CheckInput(const TensorDesc& input) const {
    if (input == picture_) return;
    Fail(ErrorCode::InvalidArgument, "the model '{}' takes {}, but the stage before gives {}", model_->Card().name,
         ToString(picture_), ToString(input));
  }

  Device device_;
  std::shared_ptr<SharedModel> model_;
  std::string precision_;
  double batchTimeout_;
  TensorDesc picture_;
  const Network* network_ = nullptr;
  ModelSlots* slots_ = nullptr;
};

}  // namespace

std::unique_ptr<Stage> CreateInfer(const StageSetup& setup) {
  return Create<Infer>(setup);
}

std::vector<Param> InferParams() {
  using enum Param::Type;
  std::vector<Param> params = EngineParams();
  params.push_back(
      Param("batch_timeout", Number, "For a model that takes batches: the seconds that a live frame waits for others.")
          .Range(0, 10)
          .Default(0.04));
  params.push_back(
      Param("device", Text, "Where it runs. This build has the CPU only.").OneOf({"cpu", "cuda"}).Default("cpu"));
  return params;
}

StageType InferStageType() {
  Schema schema{"infer", "Runs a model on the tensor that the stages before it made.", InferParams()};
  schema.params.insert(schema.params.begin(), ModelParam().Required());
  return {schema, &CreateInfer};
}

}  // namespace MxBase
