#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Model/Engines/Engines.h"
#include "MxBase/Model/Engines/NetworkInputs.h"
#include "MxBase/Model/Engines/NetworkOutputs.h"
#include "MxBase/Model/Engines/OnnxFile.h"
#include "MxBase/Model/Engines/OnnxRuntime/Cuda/CudaInference.h"
#include "MxBase/Runtime/DeviceState.h"

namespace MxBase {
namespace {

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

class CpuInference final : public Kernel {
 public:
  CpuInference(std::shared_ptr<const OnnxSession> session, const NetworkInputs& inputs, std::vector<bool> inPlace)
      : session_(std::move(session), inputs, std::move(inPlace), memory_) {}

  void Run(const Command& command) const override { session_.Run(command); }

 private:
  OnnxMemory memory_;
  mutable BoundSession session_;  // A compiled network is on one stream at a time.
};

// Its own session is on the CPU even for a GPU, since it serves only to settle the shapes.
class OnnxRuntimeNetwork final : public Network {
 public:
  explicit OnnxRuntimeNetwork(const NetworkSpec& spec)
      : weights_(spec.weights),
        gpu_(spec.gpu),
        session_(std::make_shared<OnnxSession>(weights_, OnnxSession::Options{})),
        inputs_(SettleInputs(session_->Inputs().ports, spec)),
        axes_(NamedAxes(session_->Inputs(), inputs_)) {
    const bool openPicture = IsOpen(session_->Inputs().ports[inputs_.picture].desc.shape);
    if (!axes_.empty()) session_ = Open(1);
    const OnnxSession::Ports& declared = session_->Outputs();
    outputs_ = declared.ports;
    // A file whose input was opened after its export still states the outputs for the old size.
    if (openPicture || std::ranges::any_of(outputs_, [](const Port& port) { return IsOpen(port.desc.shape); })) {
      OnnxMemory host;
      BoundSession trial(session_, inputs_, std::vector<bool>(outputs_.size()), host);
      outputs_ = SettleOutputs(outputs_, inputs_.batch, OnnxFileSelects(weights_),
                               [&](const Tensor& batch) { return trial.ShapesFor(batch); });
    }
    for (size_t i = 0; i < outputs_.size(); ++i) {
      outputs_[i].desc.type = DataType::Float32;
      inPlace_.push_back(declared.types[i] == OrtTypeOf(DataType::Float32) && declared.ports[i] == outputs_[i]);
    }
    if (gpu_) session_.reset();
  }

  const TensorDesc& Input() const override { return inputs_.batch; }
  const std::vector<Port>& Outputs() const override { return outputs_; }
  std::string Engine() const override { return "ONNX Runtime " + OrtLibrary::Get().version; }
  std::string ResolvePrecision(const std::string& precision) const override {
    return gpu_ && precision != "fp32" ? "tf32" : "fp32";
  }

  // Slots of one thread share a session, and so one copy of the weights.
  std::shared_ptr<const Kernel> Compile([[maybe_unused]] const std::string& precision, int threads) const override {
    if (gpu_) {
#ifdef MXBASE_WITH_CUDA
      const OnnxSession::Cuda cuda{gpu_->State().Backend().CudaOrdinal().value_or(0), precision == "tf32"};
      return CompileForGpu(*gpu_, weights_, {threads, axes_, cuda}, inputs_, outputs_, inPlace_);
#else
      Fail(ErrorCode::Unsupported, "MxBase was built without CUDA");
#endif
    }
    return std::make_shared<CpuInference>(threads == 1 ? session_ : Open(threads), inputs_, inPlace_);
  }

 private:
  std::shared_ptr<const OnnxSession> Open(int threads) const {
    return std::make_shared<OnnxSession>(weights_, OnnxSession::Options{threads, axes_});
  }

  std::filesystem::path weights_;
  std::optional<Device> gpu_;
  std::shared_ptr<const OnnxSession> session_;
  NetworkInputs inputs_;
  std::map<std::string, int64_t> axes_;
  std::vector<Port> outputs_;
  std::vector<bool> inPlace_;
};

}  // namespace

bool OnnxRuntimeLoads() {
  try {
    OrtLibrary::Get();
    return true;
  } catch (const Error&) {
    return false;
  }
}

ModelFileInfo InspectWithOnnxRuntime(const std::filesystem::path& weights) {
  const OnnxSession session(weights, {});
  return {session.Inputs().ports, session.Outputs().ports, session.Metadata()};
}

std::unique_ptr<Network> ReadWithOnnxRuntime(const NetworkSpec& spec) {
  if (!spec.architecture.empty() || Lowercase(spec.weights.extension().string()) == ".xml") {
    Fail(ErrorCode::Unsupported, "ONNX Runtime reads only ONNX files; use 'engine: openvino' on the CPU for this one");
  }
  return std::make_unique<OnnxRuntimeNetwork>(spec);
}

}  // namespace MxBase
