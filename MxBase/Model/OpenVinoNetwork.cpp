#include <algorithm>
#include <mutex>
#include <openvino/runtime/core.hpp>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Model/DetrGraph.h"
#include "MxBase/Model/Network.h"
#include "MxBase/Model/Preprocessing.h"

namespace MxBase {
namespace {

// In the order of DataType.
constexpr std::array kTypes{ov::element::Type_t::u8, ov::element::Type_t::i32, ov::element::Type_t::i64,
                            ov::element::Type_t::f16, ov::element::Type_t::f32};

TensorDesc DescOf(const ov::Output<ov::Node>& port) {
  const auto* type = std::ranges::find(kTypes, static_cast<ov::element::Type_t>(port.get_element_type()));
  if (type == kTypes.end() || port.get_partial_shape().is_dynamic()) {
    Fail(ErrorCode::Unsupported, "it has a tensor {}{}, whose type or open size is not supported",
         port.get_element_type().get_type_name(), port.get_partial_shape().to_string());
  }
  TensorDesc desc{{}, static_cast<DataType>(type - kTypes.begin())};
  for (const size_t extent : port.get_shape()) desc.shape.Append(static_cast<int64_t>(extent));
  return desc;
}

ov::Tensor View(const Tensor& tensor) {
  return {kTypes.at(static_cast<size_t>(tensor.Type())), ov::Shape(tensor.GetShape().begin(), tensor.GetShape().end()),
          tensor.Data<void>()};
}

// OpenVINO's messages open with a trail of its own source lines.
std::string Reason(const ov::Exception& error) {
  std::vector<std::string> lines;
  for (const std::string& line : Split(error.what(), '\n')) {
    if (!Trim(line).empty() && line.find("src/") == std::string::npos) lines.emplace_back(Trim(line));
  }
  return lines.empty() ? std::string(Trim(error.what())) : Join(lines, " ");
}

class InferenceKernel final : public Kernel {
 public:
  explicit InferenceKernel(ov::InferRequest request) : request_(std::move(request)) {}

  void Run(const Command& command) const override {
    try {
      request_.set_input_tensor(View(command.inputs[0]));
      for (size_t i = 0; i < command.outputs.size(); ++i) request_.set_output_tensor(i, View(command.outputs[i]));
      request_.infer();
    } catch (const ov::Exception& error) {
      Fail(ErrorCode::Model, "inference failed: {}", Reason(error));
    }
  }

 private:
  mutable ov::InferRequest request_;
};

class OpenVinoNetwork final : public Network {
 public:
  OpenVinoNetwork(const std::filesystem::path& weights, const ModelCard& card)
      : model_(card.architecture.empty() ? core_.read_model(weights.string())
                                         : BuildDetr(weights, PreprocessedSize(card.preprocessing))) {
    if (model_->inputs().size() != 1)
      Fail(ErrorCode::Unsupported, "it has {} inputs, not one", model_->inputs().size());
    SettleOpenAxes(PreprocessedDesc(card.preprocessing).shape, card.batch);
    input_ = DescOf(model_->input());
    for (const auto& output : model_->outputs()) outputs_.push_back(DescOf(output));
  }

  const TensorDesc& Input() const override { return input_; }
  const std::vector<TensorDesc>& Outputs() const override { return outputs_; }

  std::string ResolvePrecision(const std::string& precision) const override {
    const std::vector<std::string> capabilities = core_.get_property("CPU", ov::device::capabilities);
    const bool hasBf16 = std::ranges::find(capabilities, ov::device::capability::BF16) != capabilities.end();
    return precision != "fp32" && hasBf16 ? "bf16" : "fp32";
  }

  // With one stream and no pinning, a request runs on the thread that calls it: one of our workers.
  std::shared_ptr<const Kernel> Compile(const std::string& precision, int threads) const override {
    const std::scoped_lock lock(mutex_);
    try {
      ov::CompiledModel compiled = core_.compile_model(
          model_, "CPU", ov::num_streams(1), ov::inference_num_threads(threads), ov::hint::enable_cpu_pinning(false),
          ov::hint::inference_precision(precision == "bf16" ? ov::element::bf16 : ov::element::f32));
      return std::make_shared<InferenceKernel>(compiled.create_infer_request());
    } catch (const ov::Exception& error) {
      Fail(ErrorCode::Model, "OpenVINO cannot compile it: {}", Reason(error));
    }
  }

 private:
  void SettleOpenAxes(const Shape& picture, int batch) {
    ov::PartialShape shape = model_->input().get_partial_shape();
    if (shape.is_static() || shape.rank() != static_cast<int64_t>(picture.Rank()) + 1) return;
    for (ptrdiff_t axis = 0; axis < shape.rank().get_length(); ++axis) {
      if (shape[axis].is_dynamic()) shape[axis] = axis == 0 ? batch : picture[axis - 1];
    }
    model_->reshape(shape);
  }

  mutable std::mutex mutex_;
  mutable ov::Core core_;
  std::shared_ptr<ov::Model> model_;
  TensorDesc input_;
  std::vector<TensorDesc> outputs_;
};

}  // namespace

std::unique_ptr<Network> ReadWithOpenVino(const std::filesystem::path& weights, const ModelCard& card) {
  try {
    return std::make_unique<OpenVinoNetwork>(weights, card);
  } catch (const ov::Exception& error) {
    Fail(ErrorCode::Model, "cannot load '{}': {}", weights.string(), Reason(error));
  } catch (const Error& error) {
    Fail(error.Code(), "cannot load '{}': {}", weights.string(), error.what());
  }
}

}  // namespace MxBase
