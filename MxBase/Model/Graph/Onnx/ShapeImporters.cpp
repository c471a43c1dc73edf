// ONNX's operators that make constants, or only move elements.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "MxBase/Model/Graph/Onnx/OnnxModel.h"
#include "MxBase/Model/Graph/Onnx/OnnxNode.h"

namespace MxBase::Native {
namespace {

int64_t CountBetween(const Shape& shape, size_t first, size_t last) {
  return std::accumulate(shape.begin() + first, shape.begin() + last, int64_t{1}, std::multiplies());
}

Id ValueOf(OnnxNode& node) {
  const onnx::TensorProto& tensor = node.Find("value")->t();
  node.whole = IsWhole(tensor.data_type());
  const Array array = ArrayOf(tensor);
  return node.net.AddConstant(array.shape, array.values);
}

Id ConstantOf(OnnxNode& node) {
  Need(node.proto.attribute_size() == 1, "it has no value");
  const std::string& name = node.proto.attribute(0).name();
  if (name == "value") return ValueOf(node);
  node.whole = name.starts_with("value_int");
  const Values values = Share(node.Floats(name));
  return node.net.AddConstant(name.ends_with('s') ? Shape{std::ssize(*values)} : Shape(), values);
}

Id ConstantOfShape(OnnxNode& node) {
  node.whole = false;
  const Id value = node.Find("value") != nullptr ? ValueOf(node) : node.net.AddScalar(0);
  return node.net.Broadcasted(node.net.Reshaped(value, {}), ToShape(node.Ints("", 0)));
}

Id Range(OnnxNode& node) {
  const auto scalar = [&](size_t input) { return node.net.ValuesOf(node.net.Reshaped(node.In(input), {}))->front(); };
  const float start = scalar(0);
  const float step = scalar(2);
  const float count = std::ceil((scalar(1) - start) / step);
  Need(count < (1 << 20), "it is too long");
  std::vector<float> values(static_cast<size_t>(std::max(count, 0.0F)));
  for (size_t i = 0; i < values.size(); ++i) values[i] = start + static_cast<float>(i) * step;
  node.net.Charge(std::ssize(values));
  const Shape shape{std::ssize(values)};
  return node.net.AddConstant(shape, Share(std::move(values)));
}

Id ShapeOf(OnnxNode& node) {
  const Shape shape = node.ShapeIn();
  const auto rank = static_cast<int64_t>(shape.Rank());
  const auto place = [&](int64_t axis) { return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank); };
  const int64_t start = place(node.Int("start", 0));
  const int64_t end = std::max(start, place(node.Int("end", rank)));
  node.whole = true;
  return node.net.AddConstant({end - start}, Share(std::vector<float>(shape.begin() + start, shape.begin() + end)));
}

Id ReshapeOf(OnnxNode& node) {
  Shape shape = ToShape(node.Ints("", 1));
  for (size_t axis = 0; axis < shape.Rank() && node.Int("allowzero", 0) == 0; ++axis)
    shape[axis] = shape[axis] == 0 ? node.ShapeIn()[axis] : shape[axis];
  if (const size_t open = std::ranges::find(shape, -1) - shape.begin(); open < shape.Rank()) {
    shape[open] = 1;
    shape[open] = CountOf(node.ShapeIn()) / std::max<int64_t>(CountOf(shape), 1);
  }
  return node.net.Reshaped(node.In(), shape);
}

Id Flatten(OnnxNode& node) {
  const Shape shape = node.ShapeIn();
  const int64_t given = node.Int("axis", 1);
  const size_t axis = std::cmp_equal(given, shape.Rank()) ? shape.Rank() : node.Axis(given);
  return node.net.Reshaped(node.In(), {CountBetween(shape, 0, axis), CountBetween(shape, axis, shape.Rank())});
}

Id Squeeze(OnnxNode& node) {
  std::bitset<8> named;
  for (const int64_t axis : node.Ints("axes", 1)) named.set(node.Axis(axis));
  Shape shape;
  for (size_t axis = 0; axis < node.ShapeIn().Rank(); ++axis) {
    if (named.any() ? !named[axis] : node.ShapeIn()[axis] != 1) shape.Append(node.ShapeIn()[axis]);
  }
  return node.net.Reshaped(node.In(), shape);
}

Id Unsqueeze(OnnxNode& node) {
  const Shape old = node.ShapeIn();
  const Integers axes = node.Ints("axes", 1);
  Shape shape = ToShape(Integers(old.Rank() + axes.size(), -1));
  for (const int64_t axis : axes) shape[OnnxNode::AxisAmong(axis, shape.Rank())] = 1;
  for (const int64_t extent : old) shape[std::ranges::find(shape, -1) - shape.begin()] = extent;
  return node.net.Reshaped(node.In(), shape);
}

Id TransposeOf(OnnxNode& node) {
  Integers order = node.Ints("perm");
  for (size_t axis = order.empty() ? node.ShapeIn().Rank() : 0; axis-- > 0;)
    order.push_back(static_cast<int64_t>(axis));
  return node.net.Transposed(node.In(), ToShape(order));
}

Id SliceOf(OnnxNode& node) {
  const Integers starts = node.Ints("starts", 1);
  const Integers ends = node.Ints("ends", 2);
  const Integers axes = node.Ints("axes", 3);
  const Integers steps = node.Ints("", 4);
  Need(ends.size() == starts.size(), "its lists differ in length");
  Id result = node.In();
  for (size_t i = 0; i < starts.size(); ++i) {
    const size_t axis = node.Axis(i < axes.size() ? axes[i] : static_cast<int64_t>(i));
    const int64_t step = i < steps.size() ? steps[i] : 1;
    const int64_t extent = node.ShapeIn()[axis];
    Need(step != 0 && extent > 0, "it has nothing to step through");
    const auto place = [&](int64_t index, int64_t least) {
      return std::clamp(index < 0 ? index + extent : index, least, step > 0 ? extent : extent - 1);
    };
    const int64_t start = place(starts[i], 0);
    const int64_t span = place(ends[i], step > 0 ? 0 : -1) - start;
    result =
        node.net.Sliced(result, {axis, start, step}, std::max<int64_t>((span + step - (step > 0 ? 1 : -1)) / step, 0));
  }
  return result;
}

Id SplitOf(OnnxNode& node) {
  const size_t axis = node.Axis(node.Int("axis", 0));
  const int64_t extent = node.ShapeIn()[axis];
  const int64_t parts = node.proto.output_size();
  const Integers lengths = node.Ints("split", 1);
  std::vector<Id> slices;
  int64_t start = 0;
  for (int64_t i = 0; i < parts; ++i) {
    const int64_t length =
        i < std::ssize(lengths) ? lengths[i] : std::min((extent + parts - 1) / parts, extent - start);
    slices.push_back(node.net.Sliced(node.In(), {axis, start}, length));
    start += length;
  }
  Need(start == extent, "its parts do not add up");
  node.laterOutputs.assign(slices.begin() + 1, slices.end());
  return slices[0];
}

Id ConcatOf(OnnxNode& node) {
  const size_t axis = node.Axis(node.Int("axis", 0));
  std::vector<Id> parts;
  for (size_t i = 0; i < node.inputs.size(); ++i) parts.push_back(node.In(i));
  const auto* enlarged = node.net[parts[0]].As<Resize>();
  if (node.partialCells && enlarged != nullptr && axis == 1) {
    Resize cut = *enlarged;
    const Shape beside = node.net.ShapeOf(parts.back());
    if (std::ssize(cut.y) == beside[2] + 1) cut.y.pop_back();
    if (std::ssize(cut.x) == beside[3] + 1) cut.x.pop_back();
    parts[0] = node.net.Resized(node.net[parts[0]].inputs[0], std::move(cut));
  }
  return node.net.Joined(std::move(parts), axis);
}

Id Tile(OnnxNode& node) {
  const Integers repeats = node.Ints("", 1);
  Need(repeats.size() == node.ShapeIn().Rank(), "its list does not fit its input");
  Id result = node.In();
  for (size_t axis = 0; axis < repeats.size(); ++axis) {
    Shape shape = node.net.ShapeOf(result);
    const Id split =
        node.net.Reshaped(result, {CountBetween(shape, 0, axis), 1, CountBetween(shape, axis, shape.Rank())});
    shape[axis] *= repeats[axis];
    result = node.net.Reshaped(node.net.Broadcasted(split, {1, repeats[axis], 1}), shape);
  }
  return result;
}

Id GatherOf(OnnxNode& node) {
  Net& net = node.net;
  const size_t axis = node.Axis(node.Int("axis", 0));
  const Shape in = node.ShapeIn();
  const Shape ofPlaces = node.ShapeIn(1);
  Integers shape(in.begin(), in.begin() + axis);
  shape.insert(shape.end(), ofPlaces.begin(), ofPlaces.end());
  shape.insert(shape.end(), in.begin() + axis + 1, in.end());
  if (CountOf(ofPlaces) == 1 && net.IsConstant(node.In(1))) {
    const int64_t place = node.Ints("", 1)[0];
    return net.Reshaped(net.Sliced(node.In(), {axis, place < 0 ? place + in[axis] : place}, 1), ToShape(shape));
  }
  const int64_t outer = CountBetween(in, 0, axis);
  const int64_t inner = CountBetween(in, axis + 1, in.Rank());
  const Id places = net.Broadcasted(net.Reshaped(node.In(1), {1, CountOf(ofPlaces), 1}), {outer, 1, inner});
  return net.Reshaped(net.Gathered(net.Reshaped(node.In(), {outer, in[axis], inner}), places, 1), ToShape(shape));
}

Id Pad(OnnxNode& node) {
  const Integers pads = node.Ints("pads", 1);
  const std::vector<float> value = node.Floats("value", 2);
  const auto middle = pads.begin() + std::ssize(pads) / 2;
  Need(node.Text("mode", "constant") == "constant" && !node.Has(3) && pads.size() == 2 * node.ShapeIn().Rank(),
       "it does not pad each axis with a constant");
  return Padded(node.net, node.In(), {pads.begin(), middle}, {middle, pads.end()}, value.empty() ? 0 : value[0]);
}

}  // namespace

Id Padded(Net& net, Id in, const Integers& before, const Integers& after, float value) {
  for (size_t axis = 0; axis < before.size(); ++axis) {
    std::vector<Id> parts{in};
    Shape shape = net.ShapeOf(in);
    const auto border = [&](int64_t width) {
      shape[axis] = width;
      return net.Broadcasted(net.AddScalar(value), shape);
    };
    if (before[axis] != 0) parts.insert(parts.begin(), border(before[axis]));
    if (after[axis] != 0) parts.push_back(border(after[axis]));
    in = net.Joined(std::move(parts), axis);
  }
  return in;
}

Importers ShapeImporters() {
  const auto same = [](OnnxNode& node) { return node.In(); };
  return {
      {"Constant", {" value value_float value_floats value_int value_ints ", &ConstantOf}},
      {"ConstantOfShape", {" value ", &ConstantOfShape}},
      {"Range", {"", &Range}},
      {"Shape", {" start end ", &ShapeOf}},
      {"Identity", {"", same}},
      {"Dropout", {" ratio seed ", same}},
      {"Reshape", {" allowzero ", &ReshapeOf}},
      {"Flatten", {" axis ", &Flatten}},
      {"Squeeze", {" axes ", &Squeeze}},
      {"Unsqueeze", {" axes ", &Unsqueeze}},
      {"Transpose", {" perm ", &TransposeOf}},
      {"Slice", {" starts ends axes ", &SliceOf}},
      {"Split", {" axis split num_outputs ", &SplitOf}},
      {"Concat", {" axis ", &ConcatOf}},
      {"Expand", {"", [](OnnxNode& node) { return node.net.Broadcasted(node.In(), ToShape(node.Ints("", 1))); }}},
      {"Tile", {"", &Tile}},
      {"Gather", {" axis ", &GatherOf}},
      {"GatherElements",
       {" axis ",
        [](OnnxNode& node) { return node.net.Gathered(node.In(), node.In(1), node.Axis(node.Int("axis", 0))); }}},
      {"Pad", {" mode pads value ", &Pad}},
      {"SpaceToDepth",
       {" blocksize ", [](OnnxNode& node) { return node.net.SpaceToDepth(node.In(), node.Int("blocksize", 0)); }}},
  };
}

}  // namespace MxBase::Native
