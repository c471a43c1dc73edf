#include "MxBase/Model/Engines/OpenVino/Rewrites.h"

#include <algorithm>
#include <numeric>
#include <openvino/op/concat.hpp>
#include <openvino/op/constant.hpp>
#include <openvino/op/convolution.hpp>
#include <openvino/op/reshape.hpp>
#include <openvino/op/slice.hpp>
#include <openvino/op/transpose.hpp>
#include <optional>

namespace MxBase {
namespace {

using Output = ov::Output<ov::Node>;

bool Is(const Output& value, std::string_view type) {
  return value.get_node()->get_type_name() == type;
}

Output InputOf(const Output& value, size_t index = 0) {
  return value.get_node()->input_value(index);
}

bool OnlyRearranges(const Output& value) {
  if (Is(value, "Parameter")) return true;
  if (Is(value, "Concat")) return std::ranges::all_of(value.get_node()->input_values(), &OnlyRearranges);
  return (Is(value, "Slice") || Is(value, "StridedSlice") || Is(value, "SpaceToDepth")) &&
         OnlyRearranges(InputOf(value));
}

struct Phase {
  size_t channel;
  size_t y;
  size_t x;
};

// Exporters order the phases in different ways, so a small picture of numbered pixels is sent through.
std::optional<std::vector<Phase>> PhasesOf(const Output& stacked, const ov::Model& model, size_t channels) {
  constexpr size_t kSide = 6;
  constexpr size_t kHalf = kSide / 2;
  const auto probe = ov::Model(ov::OutputVector{stacked}, model.get_parameters()).clone();
  ov::Tensor picture(ov::element::f32, {1, channels, kSide, kSide});
  probe->reshape(ov::PartialShape(picture.get_shape()));
  if (probe->output().get_partial_shape() != ov::Shape{1, 4 * channels, kHalf, kHalf}) return std::nullopt;
  std::iota(picture.data<float>(), picture.data<float>() + picture.get_size(), 0.0F);
  ov::TensorVector results{ov::Tensor(ov::element::f32, probe->output().get_shape())};
  if (!probe->evaluate(results, {picture})) return std::nullopt;

  std::vector<Phase> phases;
  for (const float* plane = results[0].data<float>(); phases.size() < 4 * channels; plane += kHalf * kHalf) {
    const auto first = static_cast<size_t>(plane[0]);
    const Phase phase{first / (kSide * kSide), first / kSide % kSide, first % kSide};
    for (size_t i = 0; i < kHalf * kHalf; ++i) {
      const size_t expected = first + 2 * (i / kHalf * kSide + i % kHalf);
      if (phase.y > 1 || phase.x > 1 || static_cast<size_t>(plane[i]) != expected) return std::nullopt;
    }
    phases.push_back(phase);
  }
  return phases;
}

std::shared_ptr<ov::Node> SpreadWeights(const ov::op::v0::Constant& weights, const std::vector<Phase>& phases) {
  const ov::Shape& from = weights.get_shape();
  const ov::Shape to{from[0], from[1] / 2, 2 * from[2], from[3]};
  const std::vector<float> values = weights.cast_vector<float>();
  std::vector<float> spread(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t plane = i / (from[2] * from[3]);
    const Phase& phase = phases[plane % from[1]];
    const size_t y = 2 * (i / from[3] % from[2]) + phase.y;
    const size_t channel = phase.x * to[1] / 2 + phase.channel;
    spread[((plane / from[1] * to[1] + channel) * to[2] + y) * to[3] + i % from[3]] += values[i];
  }
  return ov::op::v0::Constant::create(ov::element::f32, to, spread);
}

template <typename Numbers>
Numbers DoubledInY(Numbers numbers) {
  numbers[0] *= 2;
  return numbers;
}

Output Integers(const std::vector<size_t>& values) {
  return ov::op::v0::Constant::create(ov::element::i64, {values.size()}, values);
}

Output Transposed(const Output& value, const std::vector<size_t>& order) {
  return std::make_shared<ov::op::v1::Transpose>(value, Integers(order));
}

// With channels last this moves nothing, and bf16 instructions take channels in pairs.
Output PairsOfPixels(const Output& picture) {
  const ov::Shape& shape = picture.get_shape();
  const Output paired = Integers({shape[0], shape[2], shape[3] / 2, 2 * shape[1]});
  return Transposed(std::make_shared<ov::op::v1::Reshape>(Transposed(picture, {0, 2, 3, 1}), paired, false),
                    {0, 3, 1, 2});
}

bool JoinsAlong(const Output& value, int64_t axis) {
  const auto concat = ov::as_type_ptr<ov::op::v0::Concat>(value.get_node_shared_ptr());
  const int64_t rank = value.get_partial_shape().rank().get_length();
  return concat && concat->get_input_size() == 3 && (concat->get_axis() + rank) % rank == axis;
}

bool SwapsLastAxes(const Output& value) {
  if (!Is(value, "Transpose")) return false;
  const auto order = ov::as_type_ptr<ov::op::v0::Constant>(InputOf(value, 1).get_node_shared_ptr());
  return order && order->cast_vector<int64_t>() == std::vector<int64_t>{0, 2, 1};
}

Output ChannelsLast(const Output& value, const std::string& name) {
  Output moved = Transposed(value, {0, 2, 3, 1});
  moved.set_names({name});
  return moved;
}

}  // namespace

bool FoldSpaceToDepth(ov::Model& model) {
  const Output picture = model.input();
  const ov::Shape& shape = picture.get_shape();
  if (picture.get_element_type() != ov::element::f32 || shape[2] % 2 != 0 || shape[3] % 2 != 0) return false;
  for (const std::shared_ptr<ov::Node>& node : model.get_ordered_ops()) {
    const auto first = ov::as_type_ptr<ov::op::v1::Convolution>(node);
    if (!first) continue;
    const Output stacked = first->input_value(0);
    const auto weights = ov::as_type_ptr<ov::op::v0::Constant>(first->get_input_node_shared_ptr(1));
    if (!weights || stacked.get_partial_shape() != ov::Shape{shape[0], 4 * shape[1], shape[2] / 2, shape[3] / 2} ||
        first->get_dilations() != ov::Strides{1, 1} || !OnlyRearranges(stacked)) {
      return false;
    }
    const std::optional<std::vector<Phase>> phases = PhasesOf(stacked, model, shape[1]);
    if (!phases) return false;
    first->output(0).replace(std::make_shared<ov::op::v1::Convolution>(
        PairsOfPixels(picture), SpreadWeights(*weights, *phases), DoubledInY(first->get_strides()),
        DoubledInY(first->get_pads_begin()), DoubledInY(first->get_pads_end()), ov::Strides{1, 1}));
    return true;
  }
  return false;
}

void ResizeWithPartialCells(ov::Model& model, Size size) {
  const ov::Shape picture = model.input().get_shape();
  for (const std::shared_ptr<ov::Node>& node : model.get_ordered_ops()) {
    if (!Is(node->output(0), "Interpolate")) continue;
    const Output grid = node->output(0);
    const size_t stride = picture[2] / grid.get_shape().at(2);
    const auto readers = grid.get_target_inputs();
    const Output cells = Integers({(size.height + stride - 1) / stride, (size.width + stride - 1) / stride});
    const auto trimmed =
        std::make_shared<ov::op::v8::Slice>(grid, Integers({0, 0}), cells, Integers({1, 1}), Integers({2, 3}));
    for (const ov::Input<ov::Node>& reader : readers) reader.replace_source_output(trimmed);
  }
  // Model::reshape would first check the graph at its old size.
  model.get_parameters()[0]->set_partial_shape(
      {static_cast<int64_t>(picture[0]), static_cast<int64_t>(picture[1]), size.height, size.width});
  model.validate_nodes_and_infer_types();
}

bool CutAtYoloxHeads(std::shared_ptr<ov::Model>& model) {
  const Output rows = InputOf(model->output(0));
  if (model->outputs().size() != 1 || !SwapsLastAxes(rows) || !JoinsAlong(InputOf(rows), 2)) return false;
  const ov::Shape& picture = model->input().get_shape();
  std::vector<std::pair<Output, std::string>> heads;
  for (size_t level = 0; level < 3; ++level) {
    const size_t stride = size_t{8} << level;
    const Output flat = InputOf(InputOf(rows), level);
    if (!Is(flat, "Reshape") || !JoinsAlong(InputOf(flat), 1)) return false;
    const ov::OutputVector parts = InputOf(flat).get_node()->input_values();
    if (parts[0].get_partial_shape() != ov::Shape{picture[0], 4, picture[2] / stride, picture[3] / stride} ||
        !Is(parts[1], "Sigmoid") || !Is(parts[2], "Sigmoid") || parts[1].get_shape()[1] != 1) {
      return false;
    }
    heads.emplace_back(parts[0], "box_" + std::to_string(stride));
    heads.emplace_back(InputOf(parts[1]), "objectness_" + std::to_string(stride));
    heads.emplace_back(InputOf(parts[2]), "classes_" + std::to_string(stride));
  }
  ov::OutputVector outputs;
  for (const auto& [head, name] : heads) outputs.push_back(ChannelsLast(head, name));
  model = std::make_shared<ov::Model>(outputs, model->get_parameters());
  return true;
}

}  // namespace MxBase
