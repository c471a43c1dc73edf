#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Model/Model.h"
#include "MxBase/Model/Preprocessing.h"
#include "MxBase/Stages/Builtins.h"

namespace MxBase {
namespace {

class Infer final : public Stage {
 public:
  explicit Infer(const StageSetup& setup)
      : device_(setup.device), model_(ModelOf(setup)), precision_(setup.keys.Text("precision")) {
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
    slots_ = &model_->Slots(precision_, device_);
  }

  void Process(Frame& frame, StageContext& context) override {
    if (frame.tensors.empty())
      Fail(ErrorCode::InvalidArgument, "no stage before it made a model's input for this source");
    CheckInput(frame.tensors[0].Desc());
    std::shared_ptr<const Kernel> slot = slots_->TryLease();
    if (!slot) return slots_->WhenFree(context.Postpone());

    Command command{std::move(slot), {frame.tensors[0].Reshape(network_->Input().shape)}};
    for (const TensorDesc& output : network_->Outputs()) command.outputs.emplace_back(output, device_);
    frame.tensors = command.outputs;
    context.GetStream().Submit(std::move(command));
  }

 private:
  void CheckInput(const TensorDesc& input) const {
    if (input == picture_) return;
    Fail(ErrorCode::InvalidArgument, "the model '{}' takes {}, but the stage before gives {}", model_->Card().name,
         ToString(picture_), ToString(input));
  }

  Device device_;
  std::shared_ptr<Model> model_;
  std::string precision_;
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
        Param("device", Text, "Where it runs. This build has the CPU only.").OneOf({"cpu", "cuda"}).Default("cpu")}},
      &Create<Infer>};
}

}  // namespace MxBase
