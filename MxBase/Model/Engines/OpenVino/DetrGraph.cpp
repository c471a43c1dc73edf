#include "MxBase/Model/Engines/OpenVino/DetrGraph.h"

#include <fmt/core.h>

#include <cmath>
#include <numbers>
#include <openvino/core/model.hpp>
#include <openvino/op/add.hpp>
#include <openvino/op/constant.hpp>
#include <openvino/op/convolution.hpp>
#include <openvino/op/matmul.hpp>
#include <openvino/op/max_pool.hpp>
#include <openvino/op/multiply.hpp>
#include <openvino/op/mvn.hpp>
#include <openvino/op/relu.hpp>
#include <openvino/op/reshape.hpp>
#include <openvino/op/sigmoid.hpp>
#include <openvino/op/softmax.hpp>
#include <openvino/op/transpose.hpp>

#include "MxBase/Model/Engines/OpenVino/Checkpoint.h"

namespace MxBase {
namespace {

namespace op = ov::op;
using Node = ov::Output<ov::Node>;

constexpr int64_t kWidth = 256;
constexpr int64_t kHeads = 8;
constexpr float kEpsilon = 1e-5F;

template <typename Op, typename... Args>
Node Make(Args&&... args) {
  return std::make_shared<Op>(std::forward<Args>(args)...);
}

Node Floats(const ov::Shape& shape, const std::vector<float>& values) {
  return Make<op::v0::Constant>(ov::element::f32, shape, values.data());
}

Node Ints(const std::vector<int64_t>& values) {
  return Make<op::v0::Constant>(ov::element::i64, ov::Shape{values.size()}, values.data());
}

Node Add(const Node& a, const Node& b) {
  return Make<op::v1::Add>(a, b);
}

Node Relu(const Node& x) {
  return Make<op::v0::Relu>(x);
}

Node Reshape(const Node& x, const std::vector<int64_t>& shape) {
  return Make<op::v1::Reshape>(x, Ints(shape), false);
}

Node Transpose(const Node& x, const std::vector<int64_t>& order) {
  return Make<op::v1::Transpose>(x, Ints(order));
}

// The first half of the channels encodes a cell's row and the second its column, as sines and cosines in turn.
Node SinePositions(size_t rows, size_t columns) {
  constexpr int kHalf = kWidth / 2;
  std::vector<float> values;
  const auto append = [&](size_t index, size_t count) {
    const double angle = static_cast<double>(index + 1) / (static_cast<double>(count) + 1e-6) * 2 * std::numbers::pi;
    for (int channel = 0; channel < kHalf; channel += 2) {
      const double phase = angle / std::pow(10000.0, static_cast<double>(channel) / kHalf);
      values.push_back(static_cast<float>(std::sin(phase)));
      values.push_back(static_cast<float>(std::cos(phase)));
    }
  };
  for (size_t cell = 0; cell < rows * columns; ++cell) {
    append(cell / columns, rows);
    append(cell % columns, columns);
  }
  return Floats({1, rows * columns, kWidth}, values);
}

class Detr {
 public:
  explicit Detr(const std::filesystem::path& path) : checkpoint_(path) {}

  ov::OutputVector Build(const Node& picture) {
    const Node features = Convolve(Backbone(picture), "model.input_projection", 1);
    const Node positions = SinePositions(features.get_shape()[2], features.get_shape()[3]);
    Node memory =
        Add(Transpose(Reshape(features, {1, kWidth, -1}), {0, 2, 1}), Parameter("model.input_projection.bias"));
    for (const std::string& layer : Numbered("model.encoder.layers", "fc1.weight")) {
      const Node placed = Add(memory, positions);
      memory = FeedForward(Attend(memory, placed, placed, memory, layer + ".self_attn"), layer);
    }

    const Node queries = Reshape(Parameter("model.query_position_embeddings.weight"), {1, -1, kWidth});
    Node state = Floats(queries.get_shape(), std::vector<float>(ov::shape_size(queries.get_shape())));
    const Node placedMemory = Add(memory, positions);
    for (const std::string& layer : Numbered("model.decoder.layers", "fc1.weight")) {
      const Node placed = Add(state, queries);
      state = Attend(state, placed, placed, state, layer + ".self_attn");
      state = FeedForward(Attend(state, Add(state, queries), placedMemory, memory, layer + ".encoder_attn"), layer);
    }
    state = Normalize(state, "model.decoder.layernorm");

    const Node hidden = Relu(Linear(Relu(Linear(state, "bbox_predictor.layers.0")), "bbox_predictor.layers.1"));
    return {Linear(state, "class_labels_classifier"), Make<op::v0::Sigmoid>(Linear(hidden, "bbox_predictor.layers.2"))};
  }

 private:
  // "PREFIX.0", "PREFIX.1" and so on, for as long as they have `member`.
  std::vector<std::string> Numbered(const std::string& prefix, const std::string& member) const {
    std::vector<std::string> names;
    while (checkpoint_.Has(fmt::format("{}.{}.{}", prefix, names.size(), member))) {
      names.push_back(fmt::format("{}.{}", prefix, names.size()));
    }
    return names;
  }

  Node Parameter(const std::string& name) {
    const Checkpoint::Weights weights = checkpoint_.Read(name);
    return Floats(weights.shape, weights.values);
  }

  Node Convolve(const Node& x, const std::string& name, size_t stride) {
    const Node kernel = Parameter(name + ".weight");
    const auto pad = static_cast<ptrdiff_t>(kernel.get_shape().at(2) / 2);
    return Make<op::v1::Convolution>(x, kernel, ov::Strides{stride, stride}, ov::CoordinateDiff{pad, pad},
                                     ov::CoordinateDiff{pad, pad}, ov::Strides{1, 1});
  }

  Node BatchNormalize(const Node& x, const std::string& name) {
    std::vector<float> gains = checkpoint_.Read(name + ".weight").values;
    std::vector<float> biases = checkpoint_.Read(name + ".bias").values;
    const std::vector<float> means = checkpoint_.Read(name + ".running_mean").values;
    const std::vector<float> variances = checkpoint_.Read(name + ".running_var").values;
    for (size_t c = 0; c < gains.size(); ++c) {
      gains[c] /= std::sqrt(variances.at(c) + kEpsilon);
      biases.at(c) -= means.at(c) * gains[c];
    }
    const ov::Shape perChannel{1, gains.size(), 1, 1};
    return Add(Make<op::v1::Multiply>(x, Floats(perChannel, gains)), Floats(perChannel, biases));
  }

  Node Bottleneck(const Node& x, const std::string& block, size_t stride) {
    Node y = Relu(BatchNormalize(Convolve(x, block + ".conv1", 1), block + ".bn1"));
    y = Relu(BatchNormalize(Convolve(y, block + ".conv2", stride), block + ".bn2"));
    y = BatchNormalize(Convolve(y, block + ".conv3", 1), block + ".bn3");
    if (!checkpoint_.Has(block + ".downsample.0.weight")) return Relu(Add(y, x));
    return Relu(Add(y, BatchNormalize(Convolve(x, block + ".downsample.0", stride), block + ".downsample.1")));
  }

  Node Backbone(const Node& picture) {
    const std::string root = "model.backbone.conv_encoder.model";
    Node x = Relu(BatchNormalize(Convolve(picture, root + ".conv1", 2), root + ".bn1"));
    x = Make<op::v1::MaxPool>(x, ov::Strides{2, 2}, ov::Shape{1, 1}, ov::Shape{1, 1}, ov::Shape{3, 3});
    for (int layer = 1; layer <= 4; ++layer) {
      size_t stride = layer == 1 ? 1 : 2;
      for (const std::string& block : Numbered(fmt::format("{}.layer{}", root, layer), "conv1.weight")) {
        x = Bottleneck(x, block, std::exchange(stride, 1));
      }
    }
    return x;
  }

  Node Linear(const Node& x, const std::string& name) {
    return Add(Make<op::v0::MatMul>(x, Parameter(name + ".weight"), false, true), Parameter(name + ".bias"));
  }

  Node Normalize(const Node& x, const std::string& name) {
    const Node unit = Make<op::v6::MVN>(x, Ints({2}), true, kEpsilon, op::MVNEpsMode::INSIDE_SQRT);
    return Add(Make<op::v1::Multiply>(unit, Parameter(name + ".weight")), Parameter(name + ".bias"));
  }

  // Multi-head attention, added to `x` and normalized.
  Node Attend(const Node& x, const Node& query, const Node& key, const Node& value, const std::string& name) {
    const auto heads = [&](const Node& in, const char* projection) {
      return Transpose(Reshape(Linear(in, name + projection), {1, -1, kHeads, kWidth / kHeads}), {0, 2, 1, 3});
    };
    const Node scale = Floats({}, {std::sqrt(static_cast<float>(kHeads) / kWidth)});
    const Node likeness = Make<op::v0::MatMul>(Make<op::v1::Multiply>(heads(query, ".q_proj"), scale),
                                               heads(key, ".k_proj"), false, true);
    const Node mixed = Make<op::v0::MatMul>(Make<op::v8::Softmax>(likeness, -1), heads(value, ".v_proj"));
    const Node joined = Reshape(Transpose(mixed, {0, 2, 1, 3}), {1, -1, kWidth});
    return Normalize(Add(x, Linear(joined, name + ".out_proj")), name + "_layer_norm");
  }

  Node FeedForward(const Node& x, const std::string& layer) {
    return Normalize(Add(x, Linear(Relu(Linear(x, layer + ".fc1")), layer + ".fc2")), layer + ".final_layer_norm");
  }

  Checkpoint checkpoint_;
};

}  // namespace

std::shared_ptr<ov::Model> BuildDetr(const std::filesystem::path& checkpoint, Size input) {
  const auto picture = std::make_shared<op::v0::Parameter>(
      ov::element::f32, ov::Shape{1, 3, static_cast<size_t>(input.height), static_cast<size_t>(input.width)});
  return std::make_shared<ov::Model>(Detr(checkpoint).Build(picture), ov::ParameterVector{picture}, "detr");
}

}  // namespace MxBase
