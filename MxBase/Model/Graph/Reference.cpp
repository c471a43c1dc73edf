#include "MxBase/Model/Graph/Reference.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace MxBase::Native {
namespace {

using Index = Shape;

void Advance(Index& index, const Shape& shape) {
  for (size_t axis = shape.Rank(); axis-- > 0; index[axis] = 0) {
    if (++index[axis] < shape[axis]) return;
  }
}

template <typename Visit>
void ForEachIndex(const Shape& shape, const Visit& visit) {
  Index index;
  while (index.Rank() < shape.Rank()) index.Append(0);
  for (int64_t left = CountOf(shape); left > 0; --left, Advance(index, shape)) visit(index);
}

float At(const Array& array, const Index& index) {
  int64_t place = 0;
  for (size_t axis = 0; axis < index.Rank(); ++axis) place = place * array.shape[axis] + index[axis];
  return (*array.values)[place];
}

float Combine(Reduction reduction, const std::vector<float>& values) {
  if (reduction == Reduction::Max) return values.empty() ? -HUGE_VALF : std::ranges::max(values);
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  return static_cast<float>(reduction == Reduction::Mean ? sum / static_cast<double>(values.size()) : sum);
}

// Each call gives one element of the output.
class Element {
 public:
  Element(std::span<const Array> inputs, const Index& index, int64_t place) : in_(inputs), at_(index), place_(place) {}

  float operator()(const Input& /*input*/) const { return (*in_[0].values)[place_]; }
  float operator()(const Constant& constant) const { return (*constant.values)[place_]; }
  float operator()(const Reshape& /*reshape*/) const { return (*in_[0].values)[place_]; }
  float operator()(const Transpose& transpose) const { return At(in_[0], Permuted(at_, InverseOf(transpose.order))); }
  float operator()(const Slice& slice) const { return Along(slice.axis, slice.start + at_[slice.axis] * slice.step); }
  float operator()(const Map& map) const { return map.function(At(in_.front(), at_), At(in_.back(), at_)); }

  float operator()(const Broadcast& /*broadcast*/) const {
    Index index = at_;
    for (size_t axis = 0; axis < index.Rank(); ++axis) index[axis] %= in_[0].shape[axis];
    return At(in_[0], index);
  }

  float operator()(const Concat& concat) const {
    Index index = at_;
    const Array* part = in_.data();
    for (; index[concat.axis] >= part->shape[concat.axis]; ++part) index[concat.axis] -= part->shape[concat.axis];
    return At(*part, index);
  }

  float operator()(const Convolve& layer) const {
    const int64_t taps = layer.y.size * layer.x.size;
    const int64_t inputs = layer.depthwise ? 1 : in_[0].shape[1];
    double sum = (*layer.bias)[at_[1]];
    ForEachTap(layer.y, layer.x, [&](int64_t tap, int64_t y, int64_t x) {
      for (int64_t c = 0; c < inputs; ++c) {
        sum += static_cast<double>((*layer.weights)[(at_[1] * inputs + c) * taps + tap]) *
               Pixel(layer.depthwise ? at_[1] : c, y, x);
      }
    });
    const float addend = in_.size() > 1 ? At(in_[1], at_) : 0;
    const auto value = static_cast<float>(sum);
    return layer.addsFirst ? layer.activation(value + addend) : layer.activation(value) + addend;
  }

  float operator()(const Pool& layer) const {
    std::vector<float> values;
    ForEachTap(layer.y, layer.x, [&](int64_t /*tap*/, int64_t y, int64_t x) { values.push_back(Pixel(at_[1], y, x)); });
    return Combine(layer.reduction, values);
  }

  float operator()(const Resize& layer) const {
    const Tap& y = layer.y[at_[2]];
    const Tap& x = layer.x[at_[3]];
    const auto inRow = [&](int64_t row) {
      return std::lerp(Pixel(at_[1], row, x.low), Pixel(at_[1], row, x.high), x.shareOfHigh);
    };
    return std::lerp(inRow(y.low), inRow(y.high), y.shareOfHigh);
  }

  float operator()(const Reduce& layer) const {
    Shape reduced = in_[0].shape;
    for (size_t axis = 0; axis < reduced.Rank(); ++axis) reduced[axis] = layer.axes[axis] ? reduced[axis] : 1;
    std::vector<float> values;
    ForEachIndex(reduced, [&](Index index) {
      for (size_t axis = 0; axis < index.Rank(); ++axis) index[axis] += at_[axis];
      values.push_back(At(in_[0], index));
    });
    return Combine(layer.reduction, values);
  }

  float operator()(const Softmax& layer) const {
    double sum = 0;
    for (int64_t i = 0; i < in_[0].shape[layer.axis]; ++i)
      sum += std::exp(static_cast<double>(Along(layer.axis, i)) - At(in_[0], at_));
    return static_cast<float>(1 / sum);
  }

  float operator()(const MatMul& /*layer*/) const {
    double sum = 0;
    for (int64_t k = 0; k < in_[0].shape[2]; ++k)
      sum += static_cast<double>(Along(2, k)) * At(in_[1], {at_[0], k, at_[2]});
    return static_cast<float>(sum);
  }

  float operator()(const TopIndices& layer) const {
    std::vector<int64_t> places(in_[0].shape[layer.axis]);
    std::iota(places.begin(), places.end(), 0);
    std::ranges::stable_sort(places, std::greater(), [&](int64_t place) { return Along(layer.axis, place); });
    return static_cast<float>(places[at_[layer.axis]]);
  }

  float operator()(const Gather& layer) const {
    const auto length = static_cast<float>(in_[0].shape[layer.axis]);
    const float place = At(in_[1], at_) + (At(in_[1], at_) < 0 ? length : 0);
    return place >= 0 && place < length ? Along(layer.axis, static_cast<int64_t>(place)) : NAN;
  }

 private:
  float Along(size_t axis, int64_t place) const {
    Index index = at_;
    index[axis] = place;
    return At(in_[0], index);
  }

  float Pixel(int64_t channel, int64_t y, int64_t x) const {
    const Shape& shape = in_[0].shape;
    return (*in_[0].values)[((at_[0] * shape[1] + channel) * shape[2] + y) * shape[3] + x];
  }

  template <typename Visit>
  void ForEachTap(const Slide& down, const Slide& across, const Visit& visit) const {
    for (int64_t tap = 0; tap < down.size * across.size; ++tap) {
      const int64_t y = down.StartOf(at_[2]) + tap / across.size * down.dilation;
      const int64_t x = across.StartOf(at_[3]) + tap % across.size * across.dilation;
      if (y >= 0 && y < in_[0].shape[2] && x >= 0 && x < in_[0].shape[3]) visit(tap, y, x);
    }
  }

  std::span<const Array> in_;
  const Index& at_;
  int64_t place_;
};

}  // namespace

Values Evaluate(const Node& node, std::span<const Array> inputs) {
  std::vector<float> values;
  values.reserve(CountOf(node.shape));
  ForEachIndex(node.shape, [&](const Index& index) {
    values.push_back(std::visit(Element(inputs, index, std::ssize(values)), node.operation));
  });
  return Share(std::move(values));
}

}  // namespace MxBase::Native
