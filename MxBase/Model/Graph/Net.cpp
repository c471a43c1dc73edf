#include "MxBase/Model/Graph/Net.h"

#include <algorithm>
#include <utility>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Model/Graph/Reference.h"

namespace MxBase::Native {
namespace {

Shape WithRank(const Shape& shape, size_t rank) {
  Shape longer;
  while (longer.Rank() + shape.Rank() < rank) longer.Append(1);
  for (const int64_t extent : shape) longer.Append(extent);
  return longer;
}

Shape Swept(const Shape& in, int64_t channels, const Slide& y, const Slide& x) {
  const auto outputs = [](const Slide& slide, int64_t length) {
    const auto isUsual = [](int64_t value) { return value >= 1 && value <= Limits::kPictureSide; };
    Need(isUsual(slide.size) && isUsual(slide.stride) && isUsual(slide.dilation) && isUsual(slide.Extent()) &&
             isUsual(slide.padBefore + 1) && isUsual(slide.padAfter + 1) &&
             length + slide.padBefore + slide.padAfter >= slide.Extent(),
         "its window does not fit the picture");
    return slide.Outputs(length);
  };
  Need(in.Rank() == 4, "its input is no picture");
  return {in[0], channels, outputs(y, in[2]), outputs(x, in[3])};
}

}  // namespace

void Need(bool holds, std::string_view why) {
  if (!holds) throw Error(ErrorCode::Unsupported, std::string(why));
}

int64_t CountOf(const Shape& shape) {
  int64_t count = 1;
  int64_t withoutZeros = 1;
  for (const int64_t extent : shape) {
    Need(extent >= 0, "a tensor has an extent below 0");
    if (extent > Limits::kModelTensorElements / withoutZeros) {
      Fail(ErrorCode::Model, "it has a tensor {}, and the limit is {} elements", ToString(shape),
           Limits::kModelTensorElements);
    }
    withoutZeros *= std::max<int64_t>(extent, 1);
    count *= extent;
  }
  Need(withoutZeros <= Limits::kNativeTensorElements, "a tensor is too large");
  return count;
}

Shape Permuted(const Shape& shape, const Shape& order) {
  Shape permuted;
  for (const int64_t axis : order) permuted.Append(shape[axis]);
  return permuted;
}

Shape InverseOf(const Shape& order) {
  Shape inverse = order;
  for (size_t axis = 0; axis < order.Rank(); ++axis) inverse[order[axis]] = static_cast<int64_t>(axis);
  return inverse;
}

Shape DenseStrides(const Shape& shape) {
  Shape strides = shape;
  int64_t stride = 1;
  for (size_t axis = shape.Rank(); axis-- > 0; stride *= shape[axis]) strides[axis] = stride;
  return strides;
}

Shape CommonShape(const Shape& a, const Shape& b) {
  Shape common = WithRank(a, b.Rank());
  const Shape other = WithRank(b, a.Rank());
  for (size_t axis = 0; axis < common.Rank(); ++axis) {
    if (common[axis] == 1) common[axis] = other[axis];
    if (other[axis] != 1 && other[axis] != common[axis])
      Fail(ErrorCode::Unsupported, "{} and {} do not broadcast", ToString(a), ToString(b));
  }
  return common;
}

Id Net::Add(Node node) {
  const int64_t count = CountOf(node.shape);
  // A broadcast would only grow, and the plain versions of the heavy layers are slow.
  const bool folds = !node.inputs.empty() && !node.As<Broadcast>() && !node.As<Convolve>() && !node.As<Pool>() &&
                     !node.As<MatMul>() && !node.As<Softmax>() &&
                     std::ranges::all_of(node.inputs, [this](Id id) { return IsConstant(id); });
  if (folds) node = {Constant{Fold(node)}, {}, node.shape};
  Need(count > 0 || node.As<Constant>() != nullptr, "it gives an empty tensor");
  nodes_.push_back(std::move(node));
  return Size() - 1;
}

Values Net::Fold(const Node& node) {
  if (node.As<Reshape>() != nullptr) return ValuesOf(node.inputs[0]);
  Charge(CountOf(node.shape));
  std::vector<Array> inputs;
  for (const Id id : node.inputs) inputs.push_back({ShapeOf(id), ValuesOf(id)});
  return Evaluate(node, inputs);
}

void Net::Charge(int64_t values) {
  folded_ += values;
  Need(folded_ <= Limits::kFoldedElements, "too much of the model is computed from constants");
}

bool Net::IsConstant(Id id) const {
  return nodes_[nodes_[id].As<Broadcast>() != nullptr ? nodes_[id].inputs[0] : id].As<Constant>() != nullptr;
}

Values Net::ValuesOf(Id id) {
  Need(IsConstant(id), "an input that must be constant is computed");
  return nodes_[id].As<Constant>() != nullptr ? nodes_[id].As<Constant>()->values : Fold(nodes_[id]);
}

Id Net::AddInput(const Shape& shape) {
  return Add({Input{}, {}, shape});
}

Id Net::AddConstant(const Shape& shape, Values values) {
  Need(std::ssize(*values) == CountOf(shape), "a constant does not fit its shape");
  return Add({Constant{std::move(values)}, {}, shape});
}

Id Net::Reshaped(Id in, const Shape& shape) {
  if (CountOf(shape) != CountOf(ShapeOf(in)))
    Fail(ErrorCode::Unsupported, "{} cannot become {}", ToString(ShapeOf(in)), ToString(shape));
  if (nodes_[in].As<Reshape>() != nullptr && shape != ShapeOf(in)) in = nodes_[in].inputs[0];
  return shape == ShapeOf(in) ? in : Add({Reshape{}, {in}, shape});
}

Id Net::Transposed(Id in, const Shape& order) {
  Shape axes;
  while (axes.Rank() < ShapeOf(in).Rank()) axes.Append(static_cast<int64_t>(axes.Rank()));
  Need(std::ranges::is_permutation(order, axes), "its order does not name each axis once");
  if (const auto* earlier = nodes_[in].As<Transpose>())
    return Transposed(nodes_[in].inputs[0], Permuted(earlier->order, order));
  return order == axes ? in : Add({Transpose{order}, {in}, Permuted(ShapeOf(in), order)});
}

Id Net::Sliced(Id in, Slice slice, int64_t count) {
  Shape shape = ShapeOf(in);
  const int64_t extent = std::exchange(shape[slice.axis], count);
  if (count <= 1) slice.step = 1;
  if (count == extent && slice.start == 0 && slice.step == 1) return in;
  const auto isInside = [&](int64_t index) { return index >= 0 && index < extent; };
  Need(count <= extent && (count <= 0 || (isInside(slice.start) && isInside(slice.start + (count - 1) * slice.step))),
       "it reaches outside its input");
  return Add({slice, {in}, shape});
}

Id Net::Broadcasted(Id in, const Shape& shape) {
  const Shape common = CommonShape(ShapeOf(in), shape);
  if (nodes_[in].As<Broadcast>() != nullptr && common != ShapeOf(in)) in = nodes_[in].inputs[0];
  in = Reshaped(in, WithRank(ShapeOf(in), common.Rank()));
  return common == ShapeOf(in) ? in : Add({Broadcast{}, {in}, common});
}

Id Net::Mapped(Function function, std::vector<Id> inputs) {
  const Shape shape = CommonShape(ShapeOf(inputs.front()), ShapeOf(inputs.back()));
  for (Id& in : inputs) in = Broadcasted(in, shape);
  const Id id = Add({Map{function}, std::move(inputs), shape});
  // OpenVINO would be faster.
  constexpr int64_t kMostWithoutVectors = 1 << 16;
  Need(function.IsVectorized() || IsConstant(id) || CountOf(shape) <= kMostWithoutVectors,
       "there is no fast kernel for it");
  return id;
}

Id Net::Joined(std::vector<Id> inputs, size_t axis) {
  Shape shape = ShapeOf(inputs.at(0));
  int64_t length = 0;
  for (const Id in : inputs) {
    length += shape[axis] = ShapeOf(in)[axis];
    if (ShapeOf(in) != shape)
      Fail(ErrorCode::Unsupported, "{} and {} cannot be joined", ToString(ShapeOf(inputs[0])), ToString(ShapeOf(in)));
  }
  shape[axis] = length;
  std::erase_if(inputs, [&](Id in) { return length > 0 && ShapeOf(in)[axis] == 0; });
  return inputs.size() == 1 ? inputs[0] : Add({Concat{axis}, std::move(inputs), shape});
}

Id Net::Convolved(Id in, Convolve layer) {
  const Shape shape = Swept(ShapeOf(in), std::ssize(*layer.bias), layer.y, layer.x);
  const int64_t inputs = ShapeOf(in)[1];
  Need(std::ssize(*layer.weights) == CountOf({shape[1], layer.depthwise ? 1 : inputs, layer.y.size, layer.x.size}) &&
           inputs > 0 && (!layer.depthwise || inputs == shape[1]),
       "its weights do not fit its input");
  weights_ += std::ssize(*layer.weights);
  Need(weights_ <= Limits::kNativeTensorElements, "the model has too many weights");
  return Add({std::move(layer), {in}, shape});
}

Id Net::Pooled(Id in, Pool layer) {
  return Add({layer, {in}, Swept(ShapeOf(in), ShapeOf(in)[1], layer.y, layer.x)});
}

Id Net::Resized(Id in, Resize layer) {
  Charge((std::ssize(layer.y) + std::ssize(layer.x)) * int64_t{sizeof(Tap) / sizeof(float)});
  const Shape shape{ShapeOf(in)[0], ShapeOf(in)[1], std::ssize(layer.y), std::ssize(layer.x)};
  return Add({std::move(layer), {in}, shape});
}

Id Net::Reduced(Id in, Reduce layer) {
  Shape shape = ShapeOf(in);
  Need(CountOf(shape) > 0, "its input is empty");
  for (size_t axis = 0; axis < shape.Rank(); ++axis) shape[axis] = layer.axes[axis] ? 1 : shape[axis];
  return shape == ShapeOf(in) ? in : Add({layer, {in}, shape});
}

Id Net::Softmaxed(Id in, size_t axis) {
  return Add({Softmax{axis}, {in}, ShapeOf(in)});
}

Id Net::Multiplied(Id a, Id b) {
  const size_t rank = std::max(ShapeOf(a).Rank(), ShapeOf(b).Rank());
  Need(std::min(ShapeOf(a).Rank(), ShapeOf(b).Rank()) >= 2, "it takes a vector");
  Shape left = WithRank(ShapeOf(a), rank);
  Shape right = WithRank(ShapeOf(b), rank);
  const int64_t rows = std::exchange(left[rank - 2], 1);
  const int64_t depth = std::exchange(left[rank - 1], 1);
  const int64_t columns = std::exchange(right[rank - 1], 1);
  Need(std::exchange(right[rank - 2], 1) == depth && depth > 0, "its matrices do not fit each other");
  Shape shape = CommonShape(left, right);
  const int64_t matrices = CountOf(shape);
  const auto stacked = [&](Id in) {
    const Shape own = ShapeOf(in);
    return Reshaped(Broadcasted(in, shape), {matrices, own[own.Rank() - 2], own[own.Rank() - 1]});
  };
  const Id product = Add({MatMul{}, {stacked(a), stacked(b)}, {matrices, rows, columns}});
  shape[rank - 2] = rows;
  shape[rank - 1] = columns;
  return Reshaped(product, shape);
}

Id Net::Ranked(Id in, size_t axis, int64_t count) {
  // Floats hold these places, and their quotients, exactly.
  constexpr int64_t kLongest = 1 << 23;
  Shape shape = ShapeOf(in);
  Need(count <= shape[axis] && shape[axis] <= kLongest, "its axis is too short or too long");
  shape[axis] = count;
  return Add({TopIndices{axis}, {in}, shape});
}

Id Net::Gathered(Id in, Id places, size_t axis) {
  Shape room = ShapeOf(in);
  Need(CountOf(room) > 0, "its input is empty");
  room[axis] = ShapeOf(places)[axis];
  Need(std::ranges::equal(ShapeOf(places), room, std::less_equal()), "its indices do not fit its input");
  return Add({Gather{axis}, {in, places}, ShapeOf(places)});
}

// With channels last, a row of a square is one run in memory.
Id Net::SpaceToDepth(Id in, int64_t side) {
  const Shape shape = ShapeOf(in);
  Need(shape.Rank() == 4 && side > 0 && shape[2] % side == 0 && shape[3] % side == 0, "its squares do not fit");
  const Id runs = Reshaped(Transposed(in, {0, 2, 3, 1}), {shape[0], shape[2], shape[3] / side, side * shape[1]});
  std::vector<Id> rows;
  for (int64_t y = 0; y < side; ++y)
    rows.push_back(Transposed(Sliced(runs, {1, y, side}, shape[2] / side), {0, 3, 1, 2}));
  return Joined(std::move(rows), 1);
}

std::vector<int> Net::Uses() const {
  std::vector<int> uses(nodes_.size());
  for (const Id output : outputs) ++uses[output];
  for (const Node& node : nodes_) {
    for (const Id input : node.inputs) ++uses[input];
  }
  return uses;
}

void Net::Replace(Id old, Id with) {
  nodes_[with].name = std::move(nodes_[old].name);
  nodes_[old] = {Reshape{}, {with}, ShapeOf(with)};
}

void Net::Tidy() {
  std::vector<Node> kept;
  std::vector<Id> places(nodes_.size(), kNone);
  std::vector<Id> pending(outputs.rbegin(), outputs.rend());
  while (!pending.empty()) {
    const Id id = pending.back();
    if (places[id] != kNone) {
      pending.pop_back();
      continue;
    }
    Node& node = nodes_[id];
    std::vector<Id*> needs;
    for (Id& input : node.inputs) needs.insert(needs.begin(), &input);
    if (node.gate.scores != kNone) needs.push_back(&node.gate.scores);
    for (const Id* need : needs) {
      if (places[*need] == kNone) pending.push_back(*need);
    }
    if (pending.back() != id) continue;
    for (Id* need : needs) *need = places[*need];
    const bool standsIn = node.As<Reshape>() != nullptr && node.shape == kept[node.inputs[0]].shape;
    places[id] = standsIn ? node.inputs[0] : static_cast<Id>(kept.size());
    if (!standsIn) kept.push_back(std::move(node));
  }
  for (Id& output : outputs) output = places[output];
  nodes_ = std::move(kept);
}

}  // namespace MxBase::Native
