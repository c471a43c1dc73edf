#include "MxBase/Model/Engines/Native/NativeNetwork.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Model/Engines/Engines.h"
#include "MxBase/Model/Engines/Native/Slot.h"
#include "MxBase/Model/Engines/NetworkOutputs.h"
#include "MxBase/Model/Graph/Heads.h"
#include "MxBase/Model/Graph/Onnx/Import.h"
#include "MxBase/Model/Graph/Rewrites.h"
#include "MxBase/Runtime/DeviceState.h"

namespace MxBase::Native {
namespace {

class SlotKernel final : public Kernel {
 public:
  SlotKernel(std::shared_ptr<const Program> program, const TensorDesc& input, size_t outputs, int threads)
      : slot_(std::move(program)),
        widened_(input.type == DataType::UInt8 ? CountOf(input.shape) : 0),
        outputs_(outputs),
        threads_(threads) {}

  void Run(const Command& command) const override {
    const Tensor& input = command.inputs[0];
    if (widened_.Size() > 0) std::copy_n(input.Data<uint8_t>(), widened_.Size(), widened_.Data());
    std::ranges::transform(command.outputs, outputs_.begin(),
                           [](const Tensor& output) { return output.Data<float>(); });
    const WorkerPool& pool = command.outputs[0].GetDevice().State().Workers();
    slot_.Run({widened_.Size() > 0 ? widened_.Data() : input.Data<float>(), outputs_, LeastScoreOf(command), &pool,
               threads_});
  }

 private:
  mutable Slot slot_;
  AlignedFloats widened_;
  mutable std::vector<float*> outputs_;
  int threads_;
};

std::optional<Scores> ScoresOf(const Specialization& wanted) {
  constexpr int64_t kAfterBox = 4;
  if (wanted.decoder == "yolox") return Scores{1, kAfterBox, 1};
  return wanted.decoder.starts_with("yolov8") ? std::optional(Scores{2, kAfterBox, wanted.classes}) : std::nullopt;
}

// What the slow kernels lose must be little beside what the others gain.
void NeedFastKernels(const Net& net, const OnnxModel& model) {
  constexpr double kNegligible = 1e7;
  double work = 0;
  double lost = 0;
  std::pair<double, std::string> worst;
  for (Id id = 0; id < net.Size(); ++id) {
    const auto* layer = net[id].As<Convolve>();
    if (layer == nullptr) continue;
    const Shape& shape = net[id].shape;
    const double own =
        static_cast<double>(shape[0] * shape[2] * shape[3]) * static_cast<double>(layer->weights->size());
    work += own;
    lost += own * (Slowness(*layer) - 1);
    worst = std::max(worst, {own * (Slowness(*layer) - 1), net[id].name});
  }
  if (lost <= kNegligible || lost <= work / 8) return;
  Fail(ErrorCode::Unsupported, "{}: there is no fast kernel for its window", model.DescribeWriterOf(worst.second));
}

}  // namespace

NativeNetwork::NativeNetwork(std::shared_ptr<const OnnxModel> model, const NetworkSpec& spec)
    : model_(std::move(model)), kernels_(ChosenKernels()), inputs_(SettleInputs(model_->inputs, spec)) {
  const DataType taken = model_->inputs[inputs_.picture].desc.type;
  Need(spec.picture.type == DataType::UInt8 || taken == DataType::Float32 || taken == DataType::Float16,
       "it takes integers, and its card gives floats");
  Build(net_.AddInput(inputs_.shapes[inputs_.picture]), /*partialCells=*/false);
}

NativeNetwork::NativeNetwork(const NativeNetwork& general, const Specialization& wanted)
    : model_(general.model_), kernels_(general.kernels_), inputs_(general.inputs_) {
  Shape& fed = inputs_.batch.shape;
  Need(fed == inputs_.shapes[inputs_.picture], "it has no batch axis");
  fed = {fed[0], wanted.size.height, wanted.size.width, fed[wanted.channelsLast ? 3 : 1]};
  const Id picture = net_.AddInput(fed);
  Build(wanted.channelsLast ? picture : net_.Transposed(picture, {0, 3, 1, 2}), wanted.decoder == "yolox");
  if (!wanted.channelsLast) rewrites_.emplace_back("preprocess writes the engine's own layout, channels last");
  const std::optional<Scores> scores = ScoresOf(wanted);
  if (scores && GateHeads(net_, *scores)) rewrites_.emplace_back("the head is computed only where a box can pass");
}

void NativeNetwork::Build(Id picture, bool partialCells) {
  std::vector<Id> inputs;
  for (const std::vector<double>& values : inputs_.values) {
    const size_t index = inputs.size();
    inputs.push_back(index == inputs_.picture
                         ? picture
                         : net_.AddConstant(inputs_.shapes[index], Share({values.begin(), values.end()})));
  }
  Import(*model_, inputs, partialCells, net_);
  Simplify(net_);
  NeedFastKernels(net_, *model_);
  for (const onnx::ValueInfoProto& output : model_->proto.graph().output())
    outputs_.push_back({output.name(), {net_.ShapeOf(net_.outputs[outputs_.size()]), DataType::Float32}});
}

std::string NativeNetwork::Engine() const {
  return fmt::format("the native engine ({})", kernels_.name);
}

std::string NativeNetwork::ResolvePrecision(const std::string& precision) const {
  return kernels_.pair != nullptr && (precision == "bf16" || (precision == "auto" && Bf16IsFaster())) ? "bf16" : "fp32";
}

std::shared_ptr<const Program> NativeNetwork::ProgramFor(const std::string& precision) const {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const Program>& program = programs_[precision];
  if (!program) program = std::make_shared<const Program>(net_, kernels_, precision == "bf16");
  return program;
}

std::shared_ptr<const Kernel> NativeNetwork::Compile(const std::string& precision, int threads) const {
  return std::make_shared<SlotKernel>(ProgramFor(precision), Input(), outputs_.size(), threads);
}

std::unique_ptr<Network> NativeNetwork::Specialize(const Specialization& wanted) const {
  try {
    return std::make_unique<NativeNetwork>(*this, wanted);
  } catch (const Error& error) {
    Log(LogLevel::Debug, "a model does not take {}x{}: {}", wanted.size.width, wanted.size.height, error.what());
    return nullptr;
  }
}

}  // namespace MxBase::Native

namespace MxBase {

std::unique_ptr<Network> ReadNatively(const NetworkSpec& spec) {
  return std::make_unique<Native::NativeNetwork>(std::make_shared<Native::OnnxModel>(spec.weights), spec);
}

ModelFileInfo InspectNatively(const std::filesystem::path& weights) {
  const Native::OnnxModel model(weights);
  Native::Net net;
  std::vector<Native::Id> inputs;
  for (const Port& input : model.inputs) {
    Native::Need(!IsOpen(input.desc.shape), "it leaves an axis open");
    inputs.push_back(net.AddInput(input.desc.shape));
  }
  Import(model, inputs, /*partialCells=*/false, net);
  ModelFileInfo info{model.inputs};
  for (const onnx::ValueInfoProto& output : model.proto.graph().output()) {
    const Shape shape = net.ShapeOf(net.outputs[info.outputs.size()]);
    info.outputs.emplace_back(Native::PortOf(output)).desc.shape = shape;
  }

  return info;
}

}  // namespace MxBase
