// ONNX's operators that work element by element, or reduce.
#include <cmath>
#include <limits>
#include <utility>

#include "MxBase/Model/Graph/Onnx/OnnxModel.h"
#include "MxBase/Model/Graph/Onnx/OnnxNode.h"

namespace MxBase::Native {
namespace {

using enum Function::Kind;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

Importer Unary(Function function) {
  return {"", [function](OnnxNode& node) { return node.net.Mapped(function, {node.In()}); }};
}

Importer Chain(Function::Kind kind) {
  return {"", [kind](OnnxNode& node) {
            Id result = node.In();
            for (size_t i = 1; i < node.inputs.size(); ++i) result = node.net.Mapped({kind}, {result, node.In(i)});
            if (kind == Div && node.whole) result = node.net.Mapped({Truncate}, {result});
            node.whole = node.whole || kind == Equal || kind == Less;
            return result;
          }};
}

Id Clip(OnnxNode& node) {
  const auto bound = [&](const char* name, size_t input, float fallback) {
    const std::vector<float> given = node.Floats(name, input);
    return given.empty() ? fallback : given[0];
  };
  return node.net.Mapped({Clamp, bound("min", 1, -kInfinity), bound("max", 2, kInfinity)}, {node.In()});
}

Id Power(OnnxNode& node) {
  Need(!node.whole, "it takes integers");
  const bool squares = node.net.IsConstant(node.In(1)) && node.ShapeIn(1).Rank() <= node.ShapeIn().Rank() &&
                       node.Floats("", 1) == std::vector{2.0F};
  return node.net.Mapped({squares ? Mul : Pow}, {node.In(), node.In(squares ? 0 : 1)});
}

// Half precision is kept as single, which only rounds less.
Id Cast(OnnxNode& node) {
  const auto to = static_cast<int32_t>(node.Int("to", 0));
  const bool wasWhole = std::exchange(node.whole, IsWhole(to));
  if (!node.whole) return node.In();
  Need(to == onnx::TensorProto::INT64 || to == onnx::TensorProto::INT32, "it casts to an unusual type");
  return wasWhole ? node.In() : node.net.Mapped({Truncate}, {node.In()});
}

// Exporters use it on shapes.
Id Where(OnnxNode& node) {
  Net& net = node.net;
  const Shape shape = CommonShape(node.ShapeIn(0), CommonShape(node.ShapeIn(1), node.ShapeIn(2)));
  const auto values = [&](size_t input) { return net.ValuesOf(net.Broadcasted(node.In(input), shape)); };
  const Values chooses = values(0);
  const Values first = values(1);
  net.Charge(CountOf(shape));
  std::vector<float> result = *values(2);
  for (size_t i = 0; i < result.size(); ++i) result[i] = (*chooses)[i] != 0 ? (*first)[i] : result[i];
  return net.AddConstant(shape, Share(std::move(result)));
}

Id BatchNormalization(OnnxNode& node) {
  Need(node.Int("training_mode", 0) == 0 && node.Int("spatial", 1) == 1, "it is set up for training");
  Net& net = node.net;
  Shape perChannel = node.ShapeIn();
  for (size_t axis = 0; axis < perChannel.Rank(); ++axis) perChannel[axis] = axis == 1 ? perChannel[axis] : 1;
  const auto in = [&](size_t input) { return net.Reshaped(node.In(input), perChannel); };
  const Id spread = net.Mapped({Sqrt}, {net.Mapped({Add}, {in(4), net.AddScalar(node.Float("epsilon", 1e-5F))})});
  const Id gain = net.Mapped({Div}, {in(1), spread});
  const Id offset = net.Mapped({Sub}, {in(2), net.Mapped({Mul}, {in(3), gain})});
  return net.Mapped({Add}, {net.Mapped({Mul}, {node.In(), gain}), offset});
}

Id Length(Net& net, Id in, std::bitset<8> axes) {
  return net.Mapped({Sqrt}, {net.Reduced(net.Mapped({Mul}, {in, in}), {axes, Reduction::Sum})});
}

// With no `reduction`, it gives the Euclidean length.
Importer Reducing(std::optional<Reduction> reduction) {
  return {" axes keepdims noop_with_empty_axes ", [reduction](OnnxNode& node) {
            std::bitset<8> axes;
            for (const int64_t axis : node.Ints("axes", 1)) axes.set(node.Axis(axis));
            Need(!node.whole && (axes.any() || node.Int("noop_with_empty_axes", 0) == 0), "it is an unusual reduction");
            if (axes.none()) axes.set();
            const Id in = node.In();
            const Id reduced = reduction ? node.net.Reduced(in, {axes, *reduction}) : Length(node.net, in, axes);
            Shape kept;
            for (size_t axis = 0; axis < node.ShapeIn().Rank(); ++axis) {
              if (!axes[axis]) kept.Append(node.ShapeIn()[axis]);
            }
            return node.Int("keepdims", 1) != 0 ? reduced : node.net.Reshaped(reduced, kept);
          }};
}

Id LpNormalization(OnnxNode& node) {
  Need(node.Int("p", 2) == 2, "its norm is not Euclidean");
  const Id length = Length(node.net, node.In(), std::bitset<8>().set(node.Axis(node.Int("axis", -1))));
  // A vector of zeros stays one.
  const Id divisor = node.net.Mapped({Clamp, std::numeric_limits<float>::min(), kInfinity}, {length});
  return node.net.Mapped({Div}, {node.In(), divisor});
}

// Before opset 13 it spans all the axes from its own on.
Id SoftmaxOf(OnnxNode& node) {
  const Shape shape = node.ShapeIn();
  const size_t axis = node.Axis(node.Int("axis", node.opset < 13 ? 1 : -1));
  if (node.opset >= 13) return node.net.Softmaxed(node.In(), axis);
  const int64_t length = shape[axis] * DenseStrides(shape)[axis];
  Need(length > 0, "its input is empty");
  const Id rows = node.net.Reshaped(node.In(), {CountOf(shape) / length, length});
  return node.net.Reshaped(node.net.Softmaxed(rows, 1), shape);
}

Id TopK(OnnxNode& node) {
  const Integers count = node.Ints("k", 1);
  Need(count.size() == 1 && node.Int("largest", 1) == 1, "it looks for the smallest");
  Need(!node.net.IsConstant(node.In()), "its input is constant");
  const size_t axis = node.Axis(node.Int("axis", -1));
  node.laterOutputs = {node.net.Ranked(node.In(), axis, count[0])};
  return node.net.Gathered(node.In(), node.laterOutputs[0], axis);
}

}  // namespace

Importers ElementImporters() {
  return {
      {"Add", Chain(Add)},
      {"Sum", Chain(Add)},
      {"Sub", Chain(Sub)},
      {"Mul", Chain(Mul)},
      {"Div", Chain(Div)},
      {"Min", Chain(Min)},
      {"Max", Chain(Max)},
      {"PRelu", Chain(PRelu)},
      {"Equal", Chain(Equal)},
      {"Less", Chain(Less)},
      {"Relu", Unary({Clamp, 0, kInfinity})},
      {"Sigmoid", Unary({Sigmoid})},
      {"HardSwish", Unary({HardSwish})},
      {"Abs", Unary({Abs})},
      {"Sqrt", Unary({Sqrt})},
      {"Exp", Unary({Exp})},
      {"Log", Unary({Log})},
      {"Tanh", Unary({Tanh})},
      {"Sin", Unary({Sin})},
      {"Cos", Unary({Cos})},
      {"Floor", Unary({Floor})},
      {"Ceil", Unary({Ceil})},
      {"Neg", {"", [](OnnxNode& node) { return node.net.Mapped({Mul}, {node.In(), node.net.AddScalar(-1)}); }}},
      {"LeakyRelu",
       {" alpha ",
        [](OnnxNode& node) { return node.net.Mapped({LeakyRelu, node.Float("alpha", 0.01F)}, {node.In()}); }}},
      {"HardSigmoid",
       {" alpha beta ",
        [](OnnxNode& node) {
          return node.net.Mapped({HardSigmoid, node.Float("alpha", 0.2F), node.Float("beta", 0.5F)}, {node.In()});
        }}},
      {"Mod",
       {" fmod ",
        [](OnnxNode& node) {
          return node.net.Mapped({node.Int("fmod", 0) != 0 ? Remainder : Mod}, {node.In(0), node.In(1)});
        }}},
      {"Clip", {" min max ", &Clip}},
      {"Pow", {"", &Power}},
      {"Cast", {" to saturate ", &Cast}},
      {"Where", {"", &Where}},
      {"BatchNormalization", {" epsilon momentum spatial training_mode ", &BatchNormalization}},
      {"ReduceSum", Reducing(Reduction::Sum)},
      {"ReduceMean", Reducing(Reduction::Mean)},
      {"ReduceMax", Reducing(Reduction::Max)},
      {"ReduceL2", Reducing(std::nullopt)},
      {"LpNormalization", {" axis p ", &LpNormalization}},
      {"Softmax", {" axis ", &SoftmaxOf}},
      {"TopK", {" axis k largest sorted ", &TopK}},
  };
}

}  // namespace MxBase::Native
