#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Model/Model.h"
#include "MxBase/Model/Preprocessing.h"
#include "MxBase/SingleOp/Launch.h"
#include "MxBase/Stages/Builtins.h"

namespace MxBase {
namespace {

class Infer final : public Stage {
 public:
  explicit Infer(const StageSetup& setup)
      : device_(setup.device),
        model_(ModelOf(setup)),
        precision_(setup.keys.Text("precision")),
        batchTimeout_(setup.keys.Number("batch_timeout")) {
    if (setup.keys.Text("device") != "cpu") {
      setup.diagnostics.Add(setup.node.Where("device"), "this build has no CUDA back end; use 'device: cpu'");
    }
    if (model_) picture_ = PreprocessedDesc(model_->Card().preprocessing);
  }

  std::vector<std::string> Describe(FrameShape& shape) override {
    if (shape.role != FrameShape::Tensors::ModelInput) {
      Fail(ErrorCode::InvalidArgument, "infer needs a model's input: put a 'preprocess' stage before it");
    }
    CheckInput(shape.tensors[0]);
    shape.role = FrameShape::Tensors::ModelOutput;
    shape.model = model_->Card().path;
    const Network* network = model_->LoadIfPresent();
    if (network == nullptr) return {fmt::format("{}, which is downloaded on first use", model_->Card().name)};
    shape.tensors = network->Outputs();
    std::vector<std::string> outputs;
    for (const TensorDesc& output : shape.tensors) outputs.push_back(ToString(output));
    const SlotBudget budget = model_->Budget(device_);
    return {fmt::format("{}: {} -> {}", model_->Card().name, ToString(network->Input()), Join(outputs, " ")),
            fmt::format("OpenVINO in {}; up to {} slot(s) of {} thread(s)", network->ResolvePrecision(precision_),
                        budget.slots, budget.threadsEach)};
  }

  void Prepare(const RunSetup& setup) override {
    network_ = &model_->Load(setup.stop);
    slots_ = &model_->Slots(precision_, device_, /*busy=*/!setup.live);
  }

  Batching GetBatching() const override { return {network_->BatchSize(), batchTimeout_}; }

  void Process(Frame&, StageContext& context) override {
    const std::vector<Frame*> frames = context.Batch();
    for (const Frame* frame : frames) {
      if (frame->tensors.empty())
        Fail(ErrorCode::InvalidArgument, "no stage before it made a model's input for '{}'", frame->source);
      CheckInput(frame->tensors[0].Desc());
    }
    std::shared_ptr<const Kernel> slot = slots_->TryLease();
    if (!slot) return slots_->WhenFree(context.Postpone());

    Command command{std::move(slot), {Gather(frames, context.GetStream())}};
    for (const TensorDesc& output : network_->Outputs()) command.outputs.emplace_back(output, device_);
    for (int64_t i = 0; i < std::ssize(frames); ++i) {
      frames[i]->tensors = command.outputs;
      if (network_->BatchSize() == 1) continue;
      for (Tensor& output : frames[i]->tensors) output = output.Slice(0, i, i + 1);
    }
    SubmitStaged(context.GetStream(), std::move(command));
  }

 private:
  // A batch that is not full repeats its last picture.
  Tensor Gather(const std::vector<Frame*>& frames, Stream& stream) const {
    if (network_->BatchSize() == 1) return frames[0]->tensors[0].Reshape(network_->Input().shape);
    Tensor batch(network_->Input(), device_);
    for (int64_t i = 0; i < network_->BatchSize(); ++i) {
      stream.Copy(frames[std::min(i, std::ssize(frames) - 1)]->tensors[0],
                  batch.Slice(0, i, i + 1).Reshape(picture_.shape));
    }
    return batch;
  }

  void CheckInput(const TensorDesc& input) const {
    if (input == picture_) return;
    Fail(ErrorCode::InvalidArgument, "the model '{}' takes {}, but the stage before gives {}", model_->Card().name,
         ToString(picture_), ToString(input));
  }

  Device device_;
  std::shared_ptr<Model> model_;
  std::string precision_;
  double batchTimeout_;
  TensorDesc picture_;
  const Network* network_ = nullptr;
  ModelSlots* slots_ = nullptr;
};

}  // namespace

StageType InferStageType() {
  using enum Param::Type;
  return {
      {"infer",
       "Runs a model on the tensor that the stages before it made.",
       {ModelParam().Required(),
        Param("precision", Text, "`auto` is bf16 where the CPU has it.")
            .OneOf({"auto", "fp32", "bf16"})
            .Default("auto"),
        Param("batch_timeout", Number,
              "For a model that takes batches: the seconds that a live frame waits for others.")
            .Range(0, 10)
            .Default(0.04),
        Param("device", Text, "Where it runs. This build has the CPU only.").OneOf({"cpu", "cuda"}).Default("cpu")}},
      &Create<Infer>};
}

}  // namespace MxBase
