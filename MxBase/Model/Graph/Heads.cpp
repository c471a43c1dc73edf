#include "MxBase/Model/Graph/Heads.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

namespace MxBase::Native {
namespace {

using Grid = std::pair<int64_t, int64_t>;

Grid GridOf(const Node& node) {
  return {node.shape[2], node.shape[3]};
}

// Of a score, in the convolution that gives it.
struct Origin {
  Id id = kNone;
  Shape index;
  bool logit = false;

  bool operator==(const Origin&) const = default;
};

Shape Reindexed(const Shape& index, const Shape& from, const Shape& to) {
  int64_t place = 0;
  for (size_t axis = 0; axis < from.Rank(); ++axis) place = place * from[axis] + index[axis];
  Shape moved = to;
  for (size_t axis = to.Rank(); axis-- > 0; place /= to[axis]) moved[axis] = place % to[axis];
  return moved;
}

// Nothing if anything but one sigmoid changes it on the way.
std::optional<Origin> Trace(const Net& net, Id id, Shape index) {
  for (bool squashed = false;;) {
    const Node& node = net[id];
    if (const auto* layer = node.As<Convolve>()) {
      const Function wanted{squashed ? Function::Identity : Function::Sigmoid};
      if (layer->activation != wanted || node.inputs.size() > 1) return std::nullopt;
      return Origin{id, index, squashed};
    }
    size_t input = 0;
    if (const auto* concat = node.As<Concat>()) {
      while (index[concat->axis] >= net[node.inputs[input]].shape[concat->axis])
        index[concat->axis] -= net[node.inputs[input++]].shape[concat->axis];
    } else if (const auto* slice = node.As<Slice>()) {
      index[slice->axis] = slice->start + index[slice->axis] * slice->step;
    } else if (const auto* transpose = node.As<Transpose>()) {
      index = Permuted(index, InverseOf(transpose->order));
    } else if (node.As<Reshape>() != nullptr) {
      index = Reindexed(index, node.shape, net[node.inputs[0]].shape);
    } else if (!node.As<Map>() || node.As<Map>()->function.kind != Function::Sigmoid || std::exchange(squashed, true)) {
      return std::nullopt;
    }
    id = node.inputs[input];
  }
}

std::map<Grid, Gate> FindGates(const Net& net, const Scores& scores) {
  const Shape shape = net.ShapeOf(net.outputs[0]);
  const int64_t values = shape[3 - scores.cellAxis];
  const auto trace = [&](int64_t cell, int64_t value) {
    if (cell >= shape[scores.cellAxis] || value >= values) return std::optional<Origin>();
    return Trace(net, net.outputs[0], scores.cellAxis == 1 ? Shape{0, cell, value} : Shape{0, value, cell});
  };
  std::map<Grid, Gate> gates;
  for (int64_t cell = 0; cell < shape[scores.cellAxis];) {
    const std::optional<Origin> first = trace(cell, scores.first);
    if (!first || first->index != Shape{0, 0, 0, 0}) return {};
    const int64_t channels = net[first->id].shape[1];
    const auto [height, width] = GridOf(net[first->id]);
    cell += height * width;
    const Origin last{first->id, {0, channels - 1, height - 1, width - 1}, first->logit};
    if (channels != scores.count || trace(cell - 1, scores.first + channels - 1) != last ||
        !gates.try_emplace({height, width}, Gate{first->id, first->logit}).second) {
      return {};
    }
  }
  return gates;
}

// What lies between the grids' last convolutions and the output. It is taken to keep the cells apart, as the families
// do; so it is empty if it has a layer that is made to mix them.
std::vector<bool> TailOf(const Net& net, const std::map<Grid, Gate>& gates) {
  std::vector<bool> reached(net.Size());
  std::vector<bool> tail(net.Size());
  reached[net.outputs[0]] = true;
  for (Id id = net.Size() - 1; id >= 0; --id) {
    const Node& node = net[id];
    const auto* layer = node.As<Convolve>();
    if (!reached[id] || (layer != nullptr && gates.contains(GridOf(node)))) continue;
    if ((layer != nullptr && !layer->IsPointwise()) || node.As<Pool>() || node.As<Resize>() || node.As<MatMul>() ||
        node.As<Reduce>() || node.As<TopIndices>() || node.As<Gather>()) {
      return {};
    }
    tail[id] = true;
    for (const Id input : node.inputs) reached[input] = true;
  }
  return tail;
}

}  // namespace

bool GateHeads(Net& net, const Scores& scores) {
  const Shape shape = net.ShapeOf(net.outputs[0]);
  if (shape.Rank() != 3) return false;
  const std::map<Grid, Gate> gates = FindGates(net, scores);
  const std::vector<bool> tail = gates.empty() ? std::vector<bool>() : TailOf(net, gates);
  if (tail.empty()) return false;

  std::vector<Gate> needs(net.Size());
  std::vector<bool> whole(net.Size());
  for (const Id output : std::span(net.outputs).subspan(1)) whole[output] = true;
  for (const auto& [grid, gate] : gates) whole[gate.scores] = true;
  bool any = false;
  for (Id id = net.Size() - 1; id >= 0; --id) {
    Node& node = net[id];
    const auto* layer = node.As<Convolve>();
    const bool gated = !whole[id] && !tail[id] && layer != nullptr && layer->y.KeepsSize() && layer->x.KeepsSize() &&
                       gates.contains(GridOf(node));
    if (gated) {
      const Gate& gate = gates.at(GridOf(node));
      node.gate = {gate.scores, gate.logits, needs[id].reach, needs[id].clears};
      any = true;
    }
    for (const Id input : node.inputs) {
      if (gated) {
        const int64_t reach = node.gate.reach + std::max(layer->y.padBefore, layer->x.padBefore);
        needs[input].reach = std::max(needs[input].reach, reach);
      } else if (tail[id] && !whole[id]) {
        needs[input].clears = true;
      } else {
        whole[input] = true;
      }
    }
  }
  net.Tidy();
  return any;
}

}  // namespace MxBase::Native
