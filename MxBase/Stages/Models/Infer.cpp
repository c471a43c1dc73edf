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
        batchTimeout_(setup.keys.Number("batch_timeout")),
        maySpecialize_(setup.keys.Flag("specialize")) {
    if (model_) picture_ = PreprocessedDesc(model_->Card().preprocessing);
  }

  void Bind(const Contents& /*before*/, Contract& contract) override {
    contract.gives.attachments.Edit<ModelThatRan>().model = model_;
    contract.meet = [this](const Attachments& offers) {
      leastScore_ = offers.Get<OnlyDecoded>().leastScore;
      return false;
    };
    contract.offers.Edit<SpecializedInput>().promise = [this](const TensorDesc& general) {
      specializes_ = maySpecialize_ && leastScore_ && general == picture_;
      return [this](Size used) { return SpecializedFor(used); };
    };
  }

  std::vector<std::string> Describe(FrameShape& shape) const override {
    if (shape.role != FrameShape::Tensors::ModelInput) {
      Fail(ErrorCode::InvalidArgument, "infer needs a model's input: put a 'preprocess' stage before it");
    }
    SharedModel& model = ModelFor(shape.attachments, shape.tensors[0]);
    shape.role = FrameShape::Tensors::ModelOutput;

    shape.tensors.clear();
    if (const Network* network = model.LoadIfPresent()) {
      for (const Port& output : network->OutputsOfOne()) shape.tensors.push_back(output.desc);
    }
    return model.Describe(precision_, device_);
  }

  // A model that shrinks to the picture can be compiled only when that has come.
  void Prepare(const RunSetup& setup) override {
    start_ = {.busy = !setup.live, .liveSources = setup.liveSources};
    setup.batching = {model_->Load(setup.stop).BatchSize(), batchTimeout_};
    if (specializes_ && model_->MayShrink()) return;
    SharedModel* specialized = SpecializedFor(PreprocessedSize(model_->Card().preprocessing));
    (specialized != nullptr ? *specialized : *model_).Slots(precision_, device_, start_);
  }

  void Process(Frame& first, StageContext& context) override {
    const std::vector<Frame*> frames = context.Batch();
    std::vector<Tensor> pictures;
    for (const Frame* frame : frames) {
      if (frame->tensors.empty())
        Fail(ErrorCode::InvalidArgument, "no stage before it made a model's input for '{}'", frame->source);
      ModelFor(frame->attachments, pictures.emplace_back(frame->tensors[0]).Desc());
    }
    SharedModel& model = ModelFor(first.attachments, pictures[0].Desc());
    ModelSlots& slots = model.Slots(precision_, device_, {start_.busy, /*inBackground=*/true, start_.liveSources});
    std::shared_ptr<const Kernel> slot = slots.TryLease();
    if (!slot) return slots.WhenFree(context.Postpone());

    Stream& stream = context.GetStream();
    const Network& network = model.GetNetwork();
    const std::vector<Tensor> outputs = LaunchNetwork(network, std::move(slot), GatherBatch(network, pictures, stream),
                                                      stream, leastScore_ ? leastScore_(model) : 0);
    for (size_t i = 0; i < frames.size(); ++i) frames[i]->tensors = OutputsOfPicture(network, outputs, i);
  }

 private:
  SharedModel* SpecializedFor(Size used) const {
    return specializes_ && model_->LoadIfPresent() != nullptr ? &model_->Specialized(used) : nullptr;
  }

  SharedModel& ModelFor(const Attachments& attachments, const TensorDesc& input) const {
    if (SharedModel* specialized = attachments.Get<Specialized>().model) return *specialized;
    if (input == picture_) return *model_;
    Fail(ErrorCode::InvalidArgument, "the model '{}' takes {}, but the stage before gives {}", model_->Card().name,
         ToString(picture_), ToString(input));
  }

  Device device_;
  std::shared_ptr<SharedModel> model_;
  std::string precision_;
  double batchTimeout_;
  TensorDesc picture_;
  bool maySpecialize_;
  std::function<float(const SharedModel&)> leastScore_;  // Set if the outputs are only decoded.
  bool specializes_ = false;
  ModelSlots::Start start_;
};

}  // namespace

std::unique_ptr<Stage> CreateInfer(const StageSetup& setup) {
  return Create<Infer>(setup);
}

std::vector<Param> InferParams() {
  using enum Param::Type;
  std::vector<Param> params = EngineParams();
  params.push_back(
      Param("specialize", Flag, "Fits the model to the pipeline, so that it does less work. `explain` tells how.")
          .Default(true));
  params.push_back(
      Param("batch_timeout", Number, "For a model that takes batches: the seconds that a live frame waits for others.")
          .Range(0, 10)
          .Default(0.04));
  params.push_back(
      Param("device", Text, "Where the model runs. `cuda` also moves the run's decoding and operators to the GPU.")
          .OneOf({"cpu", "cuda"})
          .Default("cpu"));
  return params;
}

StageType InferStageType() {
  Schema schema{"infer", "Runs a model on the tensor that the stages before it made.", InferParams()};
  schema.params.insert(schema.params.begin(), ModelParam().Required());
  return {schema, {.staysOnStream = true}, &CreateInfer};
}

}  // namespace MxBase
