#include "MxBase/Model/Graph/Rewrites.h"

#include <algorithm>
#include <map>
#include <optional>

namespace MxBase::Native {
namespace {

// Every second row and column of `source`, from that corner on.
struct Phase {
  Id source = kNone;
  int64_t y = -1;
  int64_t x = -1;
};

std::optional<Phase> PhaseOf(const Net& net, Id id) {
  Phase phase{id};
  for (int cuts = 0; cuts < 2; ++cuts, phase.source = net[phase.source].inputs[0]) {
    const auto* slice = net[phase.source].As<Slice>();
    if (slice == nullptr || slice->axis < 2 || slice->step != 2 || slice->start > 1) return std::nullopt;
    (slice->axis == 2 ? phase.y : phase.x) = slice->start;
  }
  const Shape& part = net[id].shape;
  const Shape whole{part[0], part[1], 2 * part[2], 2 * part[3]};
  return net[phase.source].shape == whole ? std::optional(phase) : std::nullopt;
}

// YOLOX stacks the four phases of its picture in an order that would take four passes over it.
void ReorderPhases(Net& net) {
  for (Id id = 0, end = net.Size(); id < end; ++id) {
    if (net[id].As<Convolve>() == nullptr) continue;
    Convolve layer = *net[id].As<Convolve>();
    const Node& stack = net[net[id].inputs[0]];
    if (layer.depthwise || !stack.As<Concat>() || stack.As<Concat>()->axis != 1 || stack.inputs.size() != 4) continue;
    std::vector<Phase> phases;
    for (const Id input : stack.inputs) {
      const std::optional<Phase> phase = PhaseOf(net, input);
      if (phase && (phases.empty() || phase->source == phases[0].source)) phases.push_back(*phase);
    }
    if (phases.size() < 4) continue;
    const int64_t each = stack.shape[1] / 4 * layer.y.size * layer.x.size;
    std::vector<float> weights(layer.weights->size());
    for (int64_t i = 0; i < std::ssize(weights); ++i) {
      const Phase& phase = phases[i / each % 4];
      weights[(i / each / 4 * 4 + 2 * phase.y + phase.x) * each + i % each] += (*layer.weights)[i];
    }
    layer.weights = Share(std::move(weights));
    net.Replace(id, net.Convolved(net.SpaceToDepth(phases[0].source, 2), std::move(layer)));
  }
}

// YOLOv5's first convolution is a 3x3 one on squares of pixels, which Winograd's kernel can do.
void HalveWideWindows(Net& net) {
  constexpr Slide kWide{6, 2, 1, 2, 2};
  for (Id id = 0, end = net.Size(); id < end; ++id) {
    const auto* wide = net[id].As<Convolve>();
    if (wide == nullptr || wide->depthwise || wide->y != kWide || wide->x != kWide) continue;
    const Shape in = net.ShapeOf(net[id].inputs[0]);
    if (in[2] % 2 != 0 || in[3] % 2 != 0) continue;
    const Id split = net.AddConstant({net[id].shape[1], in[1], 3, 2, 3, 2}, wide->weights);
    Convolve layer = *net[id].As<Convolve>();
    layer.y = layer.x = {3, 1, 1, 1, 1};
    layer.weights = net.ValuesOf(net.Transposed(split, {0, 3, 5, 1, 2, 4}));
    net.Replace(id, net.Convolved(net.SpaceToDepth(net[id].inputs[0], 2), std::move(layer)));
  }
}

// A tensor that was split only to be joined again can be written straight to its place.
void RejoinSlices(Net& net) {
  for (Id id = 0; id < net.Size(); ++id) {
    const auto* concat = net[id].As<Concat>();
    if (concat == nullptr) continue;
    std::vector<Id>& inputs = net[id].inputs;
    for (auto first = inputs.begin(); first != inputs.end(); ++first) {
      if (net[*first].As<Slice>() == nullptr) continue;
      const Id whole = net[*first].inputs[0];
      int64_t covered = 0;
      const auto last = std::find_if_not(first, inputs.end(), [&](Id part) {
        const auto* slice = net[part].As<Slice>();
        const bool follows = slice != nullptr && net[part].inputs[0] == whole && slice->axis == concat->axis &&
                             slice->start == covered && slice->step == 1;
        covered += follows ? net[part].shape[concat->axis] : 0;
        return follows;
      });
      if (covered != net[whole].shape[concat->axis]) continue;
      *first = whole;
      first = inputs.erase(first + 1, last) - 1;
    }
  }
}

// The maximum over a wide window is that over a narrow one, of those over the next narrower.
void CascadePools(Net& net) {
  std::map<Id, std::pair<Id, int64_t>> widestOf;
  for (Id id = 0; id < net.Size(); ++id) {
    auto* pool = std::get_if<Pool>(&net[id].operation);
    if (!pool || pool->reduction != Reduction::Max || pool->y != pool->x || !pool->x.KeepsSize() ||
        pool->x.dilation > 1)
      continue;
    const int64_t radius = pool->x.padBefore;
    const auto [entry, isFirst] = widestOf.try_emplace(net[id].inputs[0], id, radius);
    const int64_t more = radius - entry->second.second;
    if (isFirst || more <= 0) continue;
    pool->y = pool->x = {2 * more + 1, 1, 1, more, more};
    net[id].inputs = {entry->second.first};
    entry->second = {id, radius};
  }
}

// A pointwise convolution of an enlarged picture beside another is cheaper on the small one, and enlarged afterwards.
void ConvolveBeforeEnlarging(Net& net) {
  for (Id id = 0, end = net.Size(); id < end; ++id) {
    const auto* whole = net[id].As<Convolve>();
    if (whole == nullptr || !whole->IsPointwise() || whole->depthwise || net[id].inputs.size() > 1) continue;
    const Node both = net[net[id].inputs[0]];
    if (!both.As<Concat>() || both.As<Concat>()->axis != 1 || both.inputs.size() != 2) continue;
    const Node enlarged = net[both.inputs[0]];
    if (!enlarged.As<Resize>() || 3 * CountOf(net[enlarged.inputs[0]].shape) > CountOf(enlarged.shape)) continue;
    Convolve fine = *whole;
    const Id weights = net.AddConstant({net[id].shape[1], both.shape[1]}, fine.weights);
    const int64_t split = enlarged.shape[1];
    const Convolve coarse{.weights = net.ValuesOf(net.Sliced(weights, {1, 0}, split)),
                          .bias = Share(std::vector<float>(fine.bias->size()))};
    fine.weights = net.ValuesOf(net.Sliced(weights, {1, split}, both.shape[1] - split));
    fine.addsFirst = true;
    const Id addend = net.Resized(net.Convolved(enlarged.inputs[0], coarse), *enlarged.As<Resize>());
    const Id sum = net.Convolved(both.inputs[1], std::move(fine));
    net[sum].inputs.push_back(addend);
    net.Replace(id, sum);
  }
}

}  // namespace

void Simplify(Net& net) {
  net.Tidy();
  // The first two know nothing of endings.
  for (const auto rewrite :
       {ReorderPhases, HalveWideWindows, FuseEndings, RejoinSlices, CascadePools, ConvolveBeforeEnlarging}) {
    rewrite(net);
    net.Tidy();
  }
}

}  // namespace MxBase::Native
