// Operators that work on the lines along one axis, or on a whole tensor as one line.
#include "MxBase/Ops/Reductions.h"

#include <algorithm>
#include <numeric>

#include "MxBase/Core/Fail.h"
#include "MxBase/Ops/Builtins.h"
#include "MxBase/Runtime/Elements.h"

namespace MxBase {
namespace {

using enum Param::Type;
using enum Reduction;
using Values = std::vector<double>;

constexpr std::array<std::pair<std::string_view, Reduction>, 11> kNames{{{"sum", Sum},
                                                                         {"abs_sum", AbsSum},
                                                                         {"square_sum", SquareSum},
                                                                         {"mean", Mean},
                                                                         {"min", Min},
                                                                         {"max", Max},
                                                                         {"argmax", ArgMax},
                                                                         {"min_max", MinMax},
                                                                         {"sort", Sort},
                                                                         {"sort_indices", SortIndices},
                                                                         {"softmax", Softmax}}};

// The axes [first, second) make up a line.
std::pair<size_t, size_t> LineAxes(const OpProblem& problem) {
  const TensorDesc& input = problem.inputs[0];
  if (problem.attributes.Has("axis")) {
    const size_t axis = AxisOf(problem, input);
    return {axis, axis + 1};
  }
  const bool perChannel = problem.attributes.Has("per_channel") && problem.attributes.Flag("per_channel");
  return {0, input.shape.Rank() - (perChannel && input.shape.Rank() > 0 ? 1 : 0)};
}

DataType OutputType(const OpProblem& problem, Reduction reduction) {
  const DataType type = problem.inputs[0].type;
  if (reduction == ArgMax || reduction == SortIndices) return DataType::Int32;
  if (reduction > Mean) return type;
  return type == DataType::UInt8 && problem.Name() != "reduce" ? DataType::Int64 : DataType::Float32;
}

std::vector<TensorDesc> Infer(const OpProblem& problem) {
  const TensorDesc& input = OnlyInput(problem);
  CheckArithmeticType(input);
  const LineTask task = LineTaskOf(problem);
  TensorDesc output{{}, OutputType(problem, task.reduction)};
  if (task.reduction == Softmax && input.type == DataType::UInt8) {
    Fail(ErrorCode::InvalidArgument, "the input must be float16 or float32, not {}", ToString(input));
  }
  if (output.type == DataType::Int32 && task.length > INT32_MAX) {
    Fail(ErrorCode::InvalidArgument, "the axis of {} must have at most {} elements", ToString(input), INT32_MAX);
  }
  if (task.reduction >= Sort) return {{input.shape, output.type}};
  if (task.reduction >= Min && task.length == 0) {
    Fail(ErrorCode::InvalidArgument, "it needs at least 1 element to choose from, but {} has 0", ToString(input));
  }
  if (task.reduction == MinMax) {
    return {{{2}, input.type}, {{2, static_cast<int64_t>(input.shape.Rank())}, DataType::Int64}};
  }
  const auto [begin, end] = LineAxes(problem);
  const bool keeps = problem.attributes.Has("keep_axis") && problem.attributes.Flag("keep_axis");
  for (size_t axis = 0; axis < input.shape.Rank(); ++axis) {
    const bool reduced = axis >= begin && axis < end;
    if (!reduced || keeps) output.shape.Append(reduced ? 1 : input.shape[axis]);
  }
  output.ByteSize();
  return {output};
}

// Calls `function(element, its place among all elements)`.
template <typename Function>
void ForEachElement(const Tensor& tensor, const Function& function) {
  if (tensor.Empty()) return;
  const int64_t rows = tensor.GetShape().Rank() > 1 ? tensor.GetShape()[0] : 1;
  const size_t length = tensor.Desc().ElementCount() / static_cast<size_t>(rows);
  WithElementType(tensor.Type(), [&]<typename T>(T) {
    for (int64_t row = 0; row < rows; ++row) {
      T* elements = Row<T>(tensor, row);
      for (size_t i = 0; i < length; ++i) function(elements[i], row * length + i);
    }
  });
}

void Store(const Values& values, const Tensor& tensor) {
  ForEachElement(tensor, [&]<typename T>(T& element, size_t i) { element = SaturateTo<T>(values[i]); });
}

bool ComesBefore(double a, double b, bool descending) {
  return std::isnan(b) ? !std::isnan(a) : descending ? a > b : a < b;
}

int64_t FirstInOrder(const Values& line, bool descending) {
  return std::ranges::min_element(line, [=](double a, double b) { return ComesBefore(a, b, descending); }) -
         line.begin();
}

// Replaces a line with its results.
void ReduceLine(const LineTask& task, Values& line) {
  const Reduction reduction = task.reduction;
  if (reduction <= Mean) {
    double sum = 0;
    for (const double x : line) sum += reduction == AbsSum ? std::abs(x) : reduction == SquareSum ? x * x : x;
    line.assign(1, reduction == Mean ? sum / static_cast<double>(line.size()) : sum);
  } else if (reduction <= ArgMax) {
    const int64_t best = FirstInOrder(line, reduction != Min);
    line = {reduction == ArgMax ? static_cast<double>(best) : line[best]};
  } else if (reduction == Softmax) {
    const double max = line[FirstInOrder(line, true)];
    double sum = 0;
    for (double& x : line) sum += x = std::exp(x - max);
    for (double& x : line) x /= sum;
  } else {
    Values order(line.size());
    std::iota(order.begin(), order.end(), 0);
    const auto at = [&](double index) { return line[static_cast<size_t>(index)]; };
    std::ranges::stable_sort(order, [&](double a, double b) { return ComesBefore(at(a), at(b), task.descending); });
    if (reduction == Sort) std::ranges::transform(order, order.begin(), at);
    line = std::move(order);
  }
}

void Reduce(const OpProblem& problem, const Command& command) {
  if (command.outputs[0].Empty()) return;
  const LineTask task = LineTaskOf(problem);
  Values in(problem.inputs[0].ElementCount());
  ForEachElement(command.inputs[0], [&](auto element, size_t i) { in[i] = static_cast<double>(element); });
  if (task.reduction == MinMax) {
    const int64_t minAt = FirstInOrder(in, false);
    const int64_t maxAt = FirstInOrder(in, true);
    return StoreMinMax(command, in[minAt], minAt, in[maxAt], maxAt);
  }
  Values out(problem.outputs[0].ElementCount());
  Values line;
  for (int64_t outer = 0; outer < task.outer; ++outer) {
    for (int64_t inner = 0; inner < task.inner; ++inner) {
      line.resize(task.length);
      for (int64_t i = 0; i < task.length; ++i) line[i] = in[(outer * task.length + i) * task.inner + inner];
      ReduceLine(task, line);
      for (size_t i = 0; i < line.size(); ++i) out[(outer * line.size() + i) * task.inner + inner] = line[i];
    }
  }
  Store(out, command.outputs[0]);
}

}  // namespace

LineTask LineTaskOf(const OpProblem& problem) {
  const Params& attributes = problem.attributes;
  const std::string& name = attributes.Has("function") ? attributes.Text("function") : problem.Name();
  LineTask task{std::ranges::find(kNames, name, [](const auto& entry) { return entry.first; })->second};
  task.descending = attributes.Has("descending") && attributes.Flag("descending");
  const auto [begin, end] = LineAxes(problem);
  const Shape& shape = problem.inputs[0].shape;
  for (size_t axis = 0; axis < shape.Rank(); ++axis) {
    (axis < begin ? task.outer : axis < end ? task.length : task.inner) *= shape[axis];
  }
  return task;
}

void StoreMinMax(const Command& command, double min, int64_t minAt, double max, int64_t maxAt) {
  const Shape& shape = command.inputs[0].GetShape();
  Values indices(2 * shape.Rank());
  for (size_t axis = shape.Rank(); axis-- > 0; minAt /= shape[axis], maxAt /= shape[axis]) {
    indices[axis] = static_cast<double>(minAt % shape[axis]);
    indices[shape.Rank() + axis] = static_cast<double>(maxAt % shape[axis]);
  }
  Store({min, max}, command.outputs[0]);
  Store(indices, command.outputs[1]);
}

void AddReductionOperators(OperatorRegistry& registry) {
  const Param perChannel = Param("per_channel", Flag, "One sum for each index of the last axis.").Default(false);
  const Param axis = AxisParam(-1);
  const Param keepAxis = Param("keep_axis", Flag, "Leaves the axis in the shape, with one index.").Default(false);
  const Param descending = Param("descending", Flag, "The largest first.").Default(false);
  const std::vector<Schema> schemas{
      {"sum", "Adds up all elements: uint8 exactly, as int64, and floats as float32.", {perChannel}},
      {"abs_sum", "Like sum, for the elements' absolute values.", {perChannel}},
      {"square_sum", "Like sum, for the elements' squares.", {perChannel}},
      {"min_max",
       "Finds the first smallest and the first largest element, skipping NaN. The outputs are their two values, and "
       "their indices as int64 [2,axes].",
       {}},
      {"reduce",
       "Reduces each line along an axis to one element.",
       {Param("function", Text, "`sum` and `mean` give float32. `min` and `max` keep the type, and skip NaN.")
            .OneOf({"sum", "mean", "min", "max"})
            .Required(),
        axis, keepAxis}},
      {"argmax", "Finds the int32 index of the first largest element along an axis, skipping NaN.", {axis, keepAxis}},
      {"softmax", "Turns each line of floats along an axis into probabilities.", {axis}},
      {"sort", "Sorts each line along an axis. NaN comes last.", {axis, descending}},
      {"sort_indices",
       "Gives the int32 indices in the order of sort. Equal elements keep their order.",
       {axis, descending}}};
  for (const Schema& schema : schemas) {
    const char* fast = schema.name.starts_with("sort") ? "radix" : "vector";
    registry.operators.push_back({schema, &Infer, {FastLines(fast), Reference(&Reduce)}});
  }
}

}  // namespace MxBase
