#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Model/Engines.h"
#include "MxBase/Model/NetworkInputs.h"
#include "MxBase/Model/NetworkOutputs.h"
#include "MxBase/Model/OnnxFile.h"
#include "MxBase/Model/OnnxRuntime/Session.h"

namespace MxBase {
namespace {

OrtOwned<OrtValue> NoValue() {
  return {nullptr, Ort().ReleaseValue};
}

// Knowing them, ONNX Runtime folds the arithmetic on shapes away. Some files give one name to axes that differ.
std::map<std::string, int64_t> NamedAxes(const OnnxSession::Ports& declared, const NetworkInputs& inputs) {
  std::map<std::string, int64_t> axes;
  for (size_t i = 0; i < declared.ports.size(); ++i) {
    for (size_t axis = 0; axis < declared.axisNames[i].size(); ++axis) {
      int64_t& extent = axes.try_emplace(declared.axisNames[i][axis], inputs.shapes[i][axis]).first->second;
      if (extent != inputs.shapes[i][axis]) extent = -1;
    }
  }
  std::erase_if(axes, [](const auto& axis) { return axis.first.empty() || axis.second < 0; });
  return axes;
}

class InferenceKernel final : public Kernel {
 public:
  /// The outputs for which `inPlace` is set are written straight into the command's tensors.
  InferenceKernel(std::shared_ptr<const OnnxSession> session, const NetworkInputs& inputs, std::vector<bool> inPlace)
      : session_(std::move(session)),
        picture_(inputs.picture),
        shape_(inputs.shapes[picture_]),
        inPlace_(std::move(inPlace)) {
    for (size_t i = 0; i < inputs.shapes.size(); ++i) {
      constants_.push_back(i == picture_ ? NoValue()
                                         : Converted(inputs.values[i], inputs.shapes[i], session_->Inputs().types[i]));
    }
  }

  void Run(const Command& command) const override {
    std::vector<OrtOwned<OrtValue>> results;
    for (size_t i = 0; i < inPlace_.size(); ++i)
      results.push_back(inPlace_[i] ? Lend(command.outputs[i], command.outputs[i].GetShape()) : NoValue());
    Infer(command.inputs[0], results);
    for (size_t i = 0; i < inPlace_.size(); ++i) {
      if (!inPlace_[i]) CopyAsFloats(*results[i], command.outputs[i]);
    }
  }

  std::vector<Shape> ShapesFor(const Tensor& batch) const {
    std::vector<OrtOwned<OrtValue>> results;
    while (results.size() < session_->Outputs().ports.size()) results.push_back(NoValue());
    Infer(batch, results);
    std::vector<Shape> shapes;
    for (const OrtOwned<OrtValue>& result : results) shapes.push_back(ShapeOf(*result));
    return shapes;
  }

 private:
  void Infer(const Tensor& batch, std::vector<OrtOwned<OrtValue>>& results) const {
    const OrtType type = session_->Inputs().types[picture_];
    const OrtOwned<OrtValue> picture =
        type == OrtTypeOf(batch.Type()) ? Lend(batch, shape_) : Converted(batch, shape_, type);
    std::vector<const OrtValue*> inputs;
    for (const OrtOwned<OrtValue>& constant : constants_) inputs.push_back(constant ? constant.get() : picture.get());
    session_->Run(inputs, results);
  }

  std::shared_ptr<const OnnxSession> session_;
  size_t picture_;
  Shape shape_;
  std::vector<bool> inPlace_;
  std::vector<OrtOwned<OrtValue>> constants_;
};

class OnnxRuntimeNetwork final : public Network {
 public:
  explicit OnnxRuntimeNetwork(const NetworkSpec& spec)
      : weights_(spec.weights),
        session_(std::make_shared<OnnxSession>(weights_, OnnxSession::Options{})),
        inputs_(SettleInputs(session_->Inputs().ports, spec)),
        axes_(NamedAxes(session_->Inputs(), inputs_)) {
    const bool openPicture = IsOpen(session_->Inputs().ports[inputs_.picture].desc.shape);
    if (!axes_.empty()) session_ = Open(1);
    const OnnxSession::Ports& declared = session_->Outputs();
    outputs_ = declared.ports;
    // A file whose input was opened after its export still states the outputs for the old size.
    if (openPicture || std::ranges::any_of(outputs_, [](const Port& port) { return IsOpen(port.desc.shape); })) {
      const InferenceKernel kernel(session_, inputs_, {});
      outputs_ = SettleOutputs(outputs_, inputs_.batch, OnnxFileSelects(weights_),
                               [&](const Tensor& batch) { return kernel.ShapesFor(batch); });
    }
    for (size_t i = 0; i < outputs_.size(); ++i) {
      outputs_[i].desc.type = DataType::Float32;
      inPlace_.push_back(declared.types[i] == OrtTypeOf(DataType::Float32) && declared.ports[i] == outputs_[i]);
    }
  }

  const TensorDesc& Input() const override { return inputs_.batch; }
  const std::vector<Port>& Outputs() const override { return outputs_; }
  std::string Engine() const override { return "ONNX Runtime " + OrtLibrary::Get().version; }
  std::string ResolvePrecision(const std::string&) const override { return "fp32"; }

  // Slots of one thread share a session, and so one copy of the weights.
  std::shared_ptr<const Kernel> Compile(const std::string&, int threads) const override {
    return std::make_shared<InferenceKernel>(threads == 1 ? session_ : Open(threads), inputs_, inPlace_);
  }

 private:
  std::shared_ptr<const OnnxSession> Open(int threads) const {
    return std::make_shared<OnnxSession>(weights_, OnnxSession::Options{threads, axes_});
  }

  std::filesystem::path weights_;
  std::shared_ptr<const OnnxSession> session_;
  NetworkInputs inputs_;
  std::map<std::string, int64_t> axes_;
  std::vector<Port> outputs_;
  std::vector<bool> inPlace_;
};

}  // namespace

ModelFileInfo InspectWithOnnxRuntime(const std::filesystem::path& weights) {
  const OnnxSession session(weights, {});
  return {session.Inputs().ports, session.Outputs().ports, session.Metadata()};
}

std::unique_ptr<Network> ReadWithOnnxRuntime(const NetworkSpec& spec) {
  if (!spec.architecture.empty() || Lowercase(spec.weights.extension().string()) == ".xml") {
    Fail(ErrorCode::Unsupported, "ONNX Runtime reads only ONNX files; use 'engine: openvino' for this one");
  }
  return std::make_unique<OnnxRuntimeNetwork>(spec);
}

}  // namespace MxBase
