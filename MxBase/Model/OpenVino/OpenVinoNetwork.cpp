#include <algorithm>
#include <mutex>
#include <openvino/core/preprocess/pre_post_process.hpp>
#include <openvino/runtime/core.hpp>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Model/Network.h"
#include "MxBase/Model/OpenVino/DetrGraph.h"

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

std::string NameOf(const ov::Output<ov::Node>& port) {
  return port.get_names().empty() ? "" : port.get_any_name();
}

Port PortOf(const ov::Output<ov::Node>& port) {
  const auto* type = std::ranges::find(kTypes, static_cast<ov::element::Type_t>(port.get_element_type()));
  TensorDesc desc{{}, type == kTypes.end() ? DataType::Float32 : static_cast<DataType>(type - kTypes.begin())};
  for (const ov::Dimension& axis : port.get_partial_shape())
    desc.shape.Append(axis.is_static() ? axis.get_length() : -1);
  return {NameOf(port), desc};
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
  explicit OpenVinoNetwork(const NetworkSpec& spec)
      : model_(spec.architecture.empty() ? core_.read_model(spec.weights.string())
                                         : BuildDetr(spec.weights, {static_cast<int>(spec.picture.shape[2]),
                                                                    static_cast<int>(spec.picture.shape[1])})) {
    if (model_->inputs().size() != 1)
      Fail(ErrorCode::Unsupported, "it has {} inputs, not one", model_->inputs().size());
    SettleOpenAxes(spec.picture.shape, spec.batch);
    ov::preprocess::PrePostProcessor conversions(model_);
    conversions.input().tensor().set_element_type(kTypes.at(static_cast<size_t>(spec.picture.type)));
    for (size_t i = 0; i < model_->outputs().size(); ++i)
      conversions.output(i).tensor().set_element_type(ov::element::f32);
    model_ = conversions.build();
    input_ = DescOf(model_->input());
    Shape fed{input_.shape[0]};
    for (const int64_t extent : spec.picture.shape) fed.Append(extent);
    if (fed != input_.shape) {
      Fail(ErrorCode::Model, "it does not fit its card: it takes {}, but the card's preprocessing gives {}",
           ToString(input_.shape), ToString(fed));
    }
    for (const auto& output : model_->outputs()) outputs_.push_back({NameOf(output), DescOf(output)});
  }

  const TensorDesc& Input() const override { return input_; }
  const std::vector<Port>& Outputs() const override { return outputs_; }
  std::string Engine() const override { return "OpenVINO " + Split(ov::get_openvino_version().buildNumber, '-')[0]; }

  std::string ResolvePrecision(const std::string& precision) const override {
    const std::vector<std::string> capabilities = core_.get_property("CPU", ov::device::capabilities);
    const bool hasBf16 = std::ranges::find(capabilities, ov::device::capability::BF16) != capabilities.end();
    return precision != "fp32" && hasBf16 ? "bf16" : "fp32";
  }

  // With one stream and no pinning, a request runs on the thread that calls it: one of our workers.
  std::shared_ptr<const Kernel> Compile(const std::string& precision, int threads) const override {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<ov::Model> copy = model_->clone();  // So that several can be compiled at once.
    lock.unlock();
    try {
      ov::CompiledModel compiled = core_.compile_model(
          copy, "CPU", ov::num_streams(1), ov::inference_num_threads(threads), ov::hint::enable_cpu_pinning(false),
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
  std::vector<Port> outputs_;
};

}  // namespace

ModelFileInfo InspectModelFile(const std::filesystem::path& weights) {
  try {
    const ov::Core core;
    const std::shared_ptr<ov::Model> model = core.read_model(weights.string());
    ModelFileInfo info;
    for (const auto& input : model->inputs()) info.inputs.push_back(PortOf(input));
    for (const auto& output : model->outputs()) info.outputs.push_back(PortOf(output));
    if (model->has_rt_info("framework")) {
      for (const auto& [key, value] : model->get_rt_info<ov::AnyMap>("framework"))
        info.metadata[key] = value.as<std::string>();
    }
    return info;
  } catch (const ov::Exception& error) {
    Fail(ErrorCode::Model, "cannot load '{}': {}", weights.string(), Reason(error));
  }
}

std::unique_ptr<Network> ReadNetwork(const std::string& engine, const NetworkSpec& spec) {
  try {
    if (engine != "openvino") Fail(ErrorCode::Unsupported, "this build has no engine '{}'", engine);
    return std::make_unique<OpenVinoNetwork>(spec);
  } catch (const ov::Exception& error) {
    Fail(ErrorCode::Model, "cannot load '{}': {}", spec.weights.string(), Reason(error));
  } catch (const Error& error) {
    Fail(error.Code(), "cannot load '{}': {}", spec.weights.string(), error.what());
  }
}

}  // namespace MxBase
