#include <algorithm>
#include <utility>

#include "MxBase/Model/Engines/Native/Steps.h"

namespace MxBase::Native {
namespace {

constexpr size_t kChannels = 1;

// The axes in reading order, but for one that comes last.
Shape OrderEndingIn(size_t innermost, size_t rank) {
  Shape order;
  for (size_t axis = 0; axis < rank; ++axis) {
    if (axis != innermost) order.Append(static_cast<int64_t>(axis));
  }
  if (innermost < rank) order.Append(static_cast<int64_t>(innermost));
  return order;
}

size_t Innermost(const View& view) {
  return view.shape.Rank() == 0 ? 0 : MemoryOrder(view)[view.shape.Rank() - 1];
}

// Each call gives the view of the current node.
class Lowering {
 public:
  explicit Lowering(const Net& net) {
    for (Id id = 0; id < net.Size(); ++id) {
      node_ = &net[id];
      views_.push_back(std::visit(*this, node_->operation));
    }
    for (size_t i = 0; i < net.outputs.size(); ++i) {
      node_ = &net[net.outputs[i]];
      const View output = Allocate(node_->shape, {Buffer::Home::Output, 0, static_cast<int64_t>(i)});
      Launch(Map{}, {views_[net.outputs[i]]}, output);
    }
  }

  Steps Take() { return std::move(steps_); }

  View operator()(const Input& /*input*/) { return Allocate(node_->shape, {Buffer::Home::Input}); }
  View operator()(const Constant& constant) {
    return Allocate(node_->shape, {Buffer::Home::Constant, 0, 0, constant.values});
  }
  View operator()(const Reshape& /*reshape*/) { return WithShape(In(), node_->shape); }
  View operator()(const Transpose& transpose) { return Transposed(In(), transpose.order); }

  View operator()(const Slice& slice) {
    View view = In();
    view.shape = node_->shape;
    view.offset += slice.start * view.strides[slice.axis];
    view.strides[slice.axis] *= slice.step;
    return view;
  }

  View operator()(const Broadcast& /*broadcast*/) {
    View view = In();
    for (size_t axis = 0; axis < view.shape.Rank(); ++axis) view.strides[axis] *= view.shape[axis] == 1 ? 0 : 1;
    view.shape = node_->shape;
    return view;
  }

  View operator()(const Concat& concat) {
    const View whole = LikeLargestInput();
    View part = whole;
    for (const Id input : node_->inputs) {
      part.shape = views_[input].shape;
      Launch(Map{}, {views_[input]}, part);
      part.offset += part.shape[concat.axis] * part.strides[concat.axis];
    }
    return whole;
  }

  View operator()(const Map& map) { return Launch(map, Inputs(), LikeLargestInput()); }
  View operator()(const Gather& gather) { return Launch(gather, Inputs(), Allocate(node_->shape)); }
  View operator()(const Pool& pool) { return OnPictures(pool); }
  View operator()(const Resize& resize) { return OnPictures(resize); }

  View operator()(const Convolve& convolve) {
    const View output = OnPictures(convolve);
    if (node_->gate.scores == kNone) return output;
    steps_.list.back().gate = node_->gate;
    steps_.list.back().scores = views_[node_->gate.scores];
    return output;
  }

  View operator()(const Softmax& softmax) { return AlongRows(softmax, softmax.axis); }
  View operator()(const TopIndices& top) { return AlongRows(top, top.axis); }

  // The innermost axis stays last, so that the kernel has vectors either along the sums or across them.
  View operator()(const Reduce& reduce) {
    const View in = In();
    const size_t innermost = Innermost(in);
    Shape order;
    Shape sizes{1, 1, 1};
    for (const int group : {0, 1, 2}) {
      for (const int64_t axis : MemoryOrder(in)) {
        if (group != (reduce.axes[axis] ? 1 : std::cmp_equal(axis, innermost) ? 2 : 0)) continue;
        order.Append(axis);
        sizes[group] *= in.shape[axis];
      }
    }
    const View sums =
        Launch(reduce, {Unbroken(WithShape(Transposed(in, order), sizes), 2)}, Allocate({sizes[0], 1, sizes[2]}));
    return Transposed(WithShape(sums, Permuted(node_->shape, order)), InverseOf(order));
  }

  // The second matrix is packed, whatever its strides. The product of the transposes may spare a copy of the first.
  View operator()(const MatMul& product) {
    const Shape swap{0, 2, 1};
    if (IsUnbroken(In(0), 2) || !IsUnbroken(In(1), 1))
      return Launch(product, {Unbroken(In(0), 2), In(1)}, Allocate(node_->shape));
    const View output = Allocate(Permuted(node_->shape, swap));
    return Transposed(Launch(product, {Transposed(In(1), swap), Transposed(In(0), swap)}, output), swap);
  }

 private:
  View In(size_t input = 0) const { return views_[node_->inputs[input]]; }

  std::vector<View> Inputs() const {
    std::vector<View> inputs;
    for (const Id input : node_->inputs) inputs.push_back(views_[input]);
    return inputs;
  }

  View Allocate(const Shape& shape, Buffer buffer = {}) {
    buffer.floats = CountOf(shape);
    steps_.buffers.push_back(std::move(buffer));
    return {{shape, DenseStrides(shape)}, steps_.buffers.size() - 1};
  }

  View AllocateEndingIn(size_t innermost, const Shape& shape) {
    const Shape order = OrderEndingIn(innermost, shape.Rank());
    return Transposed(Allocate(Permuted(shape, order)), InverseOf(order));
  }

  View LikeLargestInput() {
    const View largest = std::ranges::max(Inputs(), {}, [&](const View& view) {
      int64_t distinct = 1;
      for (size_t axis = 0; axis < view.shape.Rank(); ++axis)
        distinct *= view.strides[axis] != 0 ? view.shape[axis] : 1;
      return std::pair(steps_.buffers[view.buffer].home != Buffer::Home::Constant, distinct);
    });
    return AllocateEndingIn(Innermost(largest), node_->shape);
  }

  View Launch(Operation operation, std::vector<View> inputs, const View& output) {
    steps_.list.push_back({std::move(operation), std::move(inputs), output, node_->name});
    return output;
  }

  View Copy(const View& view, size_t innermost) {
    return Launch(Map{}, {view}, AllocateEndingIn(innermost, view.shape));
  }
  View Unbroken(const View& view, size_t axis) { return IsUnbroken(view, axis) ? view : Copy(view, axis); }

  View WithShape(const View& view, const Shape& shape) {
    if (const std::optional<View> same = Reshaped(view, shape)) return *same;
    return Reshaped(Copy(view, view.shape.Rank() - 1), shape).value();
  }

  View OnPictures(Operation operation) {
    std::vector<View> inputs = Inputs();
    for (View& in : inputs) {
      if (!IsPicture(in)) in = Copy(in, kChannels);
    }
    return Launch(std::move(operation), std::move(inputs), AllocateEndingIn(kChannels, node_->shape));
  }

  View AlongRows(Operation operation, size_t axis) {
    const View in = In();
    Shape order;
    for (const int64_t other : MemoryOrder(in)) {
      if (std::cmp_not_equal(other, axis)) order.Append(other);
    }
    order.Append(static_cast<int64_t>(axis));
    const int64_t rows = CountOf(in.shape) / in.shape[axis];
    const View matrix = Unbroken(WithShape(Transposed(in, order), {rows, in.shape[axis]}), 1);
    const View result = Launch(std::move(operation), {matrix}, Allocate({rows, node_->shape[axis]}));
    return Transposed(WithShape(result, Permuted(node_->shape, order)), InverseOf(order));
  }

  const Node* node_ = nullptr;
  std::vector<View> views_;
  Steps steps_;
};

}  // namespace

Steps Lower(const Net& net) {
  return Lowering(net).Take();
}

}  // namespace MxBase::Native
