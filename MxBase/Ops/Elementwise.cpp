// Arithmetic, comparisons and bits, element by element. Each operator is one entry of a table.
#include "MxBase/Ops/Elementwise.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Ops/Builtins.h"
#include "MxBase/Ops/Normalize.h"

namespace MxBase {
namespace {

using F = ElementFunction;
using enum Param::Type;

struct Entry {
  const char* name;
  const char* summary;
  size_t operands;
  F function;
  std::vector<Param> params{};
  /// Settles what depends on the attributes or the type.
  void (*refine)(const OpProblem&, ElementTask&) = nullptr;
};

bool OnBytes(const OpProblem& problem) {
  return problem.inputs[0].type == DataType::UInt8;
}

float FloatOf(const OpProblem& problem, std::string_view name) {
  return static_cast<float>(problem.attributes.Number(name));
}

// Adding a negative number to bytes is a subtraction, which needs no floats.
void RefineAdd(const OpProblem& problem, ElementTask& task) {
  if (!OnBytes(problem) || task.b.empty() || std::ranges::max(task.b) > 0) return;
  task.rule.function = task.rule.function == F::Add ? F::Subtract : F::Add;
  for (float& value : task.b) value = -value;
}

void RefineDivide(const OpProblem& problem, ElementTask& task) {
  if (OnBytes(problem)) task.rule.function = F::DivideOrZero;
}

void RefinePow(const OpProblem& /*problem*/, ElementTask& task) {
  // Rounding errors grow with each multiplication.
  constexpr float kMostMultiplied = 16;
  if (task.b.size() != 1) return;
  const float exponent = task.b[0];
  if (exponent == 2) {
    task = {{F::Square}};
  } else if (exponent == 0.5F) {
    task = {{F::Sqrt}};
  } else if (exponent == std::floor(exponent) && std::abs(exponent) <= kMostMultiplied) {
    task = {{F::WholePow, exponent}};
  }
}

void RefineClip(const OpProblem& problem, ElementTask& task) {
  task.rule.p = problem.attributes.Has("min") ? FloatOf(problem, "min") : -INFINITY;
  task.rule.q = problem.attributes.Has("max") ? FloatOf(problem, "max") : INFINITY;
  if (task.rule.p > task.rule.q) {
    Fail(ErrorCode::InvalidArgument, "'min' is {}, which is above 'max', {}", task.rule.p, task.rule.q);
  }
}

void RefineAddWeighted(const OpProblem& problem, ElementTask& task) {
  task.rule = {F::AddWeighted, FloatOf(problem, "alpha"), FloatOf(problem, "beta"), FloatOf(problem, "gamma")};
}

void RefineScaleAdd(const OpProblem& problem, ElementTask& task) {
  task.rule = {F::AddWeighted, FloatOf(problem, "scale"), 1, 0};
}

void RefineThreshold(const OpProblem& problem, ElementTask& task) {
  if (OnBytes(problem)) {
    for (float& value : task.b) value = std::floor(value);
  }
  const std::string& mode = problem.attributes.Text("mode");
  const float high = FloatOf(problem, "max_value");
  if (mode == "binary") task.rule = {F::Compare, 0, 0, high, 0};
  if (mode == "binary_inverted") task.rule = {F::Compare, high, high, 0, high};
  if (mode == "truncate") task.rule = {F::Min};
  if (mode == "to_zero") task.rule = {F::KeepAbove};
  if (mode == "to_zero_inverted") task.rule = {F::KeepUpTo};
}

void RefineCompare(const OpProblem& problem, ElementTask& task) {
  const std::string& condition = problem.attributes.Text("condition");
  const auto mask = [](bool holds) { return holds ? 255.0F : 0.0F; };
  const bool differs = condition == "not_equal";
  task.rule = {F::Compare, mask(differs || condition.starts_with("less")),
               mask(!differs && condition.ends_with("equal")), mask(differs || condition.starts_with("greater")),
               mask(differs)};
}

void CheckBits(const OpProblem& problem, ElementTask& task) {
  if (!OnBytes(problem)) {
    Fail(ErrorCode::InvalidArgument, "the input must be uint8, not {}", ToString(problem.inputs[0]));
  }
  for (const float value : task.b) {
    if (value >= 0 && value <= 255 && value == std::floor(value)) continue;
    Fail(ErrorCode::InvalidArgument, "'value' must be whole numbers from 0 to 255, not {}", value);
  }
}

const std::vector<Entry>& Table() {
  static const std::vector<Entry> table{
      {"add",
       "Computes a + b. Here and in all arithmetic, uint8 rounds to the nearest and saturates.",
       2,
       F::Add,
       {},
       &RefineAdd},
      {"subtract", "Computes a - b.", 2, F::Subtract, {}, &RefineAdd},
      {"multiply", "Computes a * b.", 2, F::Multiply},
      {"divide", "Computes a / b. For uint8, dividing by 0 gives 0.", 2, F::Divide, {}, &RefineDivide},
      {"pow", "Raises a to the power b.", 2, F::Pow, {}, &RefinePow},
      {"square", "Multiplies each element by itself.", 1, F::Square},
      {"sqrt", "Takes the square root of each element.", 1, F::Sqrt},
      {"exp", "Raises e to the power of each element.", 1, F::Exp},
      {"log", "Takes the natural logarithm of each element.", 1, F::Log},
      {"abs", "Takes the absolute value of each element.", 1, F::Abs},
      {"absdiff", "Computes the absolute value of a - b.", 2, F::AbsDiff},
      {"min", "Takes the smaller of a and b, or the one that is not NaN.", 2, F::Min},
      {"max", "Takes the larger of a and b, or the one that is not NaN.", 2, F::Max},
      {"clip",
       "Limits each element to a range. NaN stays NaN.",
       1,
       F::Clip,
       {Param("min", Number, "The lowest value, if any."), Param("max", Number, "The highest value, if any.")},
       &RefineClip},
      {"add_weighted",
       "Computes a * alpha + b * beta + gamma.",
       2,
       F::AddWeighted,
       {Param("alpha", Number, "The weight of a.").Default(0.5), Param("beta", Number, "The weight of b.").Default(0.5),
        Param("gamma", Number, "Added to the sum.").Default(0)},
       &RefineAddWeighted},
      {"scale_add",
       "Computes a * scale + b.",
       2,
       F::AddWeighted,
       {Param("scale", Number, "The weight of a.").Required()},
       &RefineScaleAdd},
      {"threshold",
       "Changes a by whether it is above the threshold b.",
       2,
       F::Compare,
       {Param("mode", Text,
              "Above the threshold, and else: `binary` gives max_value or 0, `truncate` b or a, `to_zero` a or 0.")
            .OneOf({"binary", "binary_inverted", "truncate", "to_zero", "to_zero_inverted"})
            .Default("binary"),
        Param("max_value", Number, "For the binary modes.").Default(255)},
       &RefineThreshold},
      {"compare",
       "Makes a uint8 mask: 255 where a condition holds between a and b, and else 0.",
       2,
       F::Compare,
       {Param("condition", Text, "Only `not_equal` holds for NaN.")
            .OneOf({"equal", "not_equal", "less", "less_equal", "greater", "greater_equal"})
            .Required()},
       &RefineCompare},
      {"and", "Keeps the bits that are set in both a and b, which are uint8.", 2, F::And, {}, &CheckBits},
      {"or", "Keeps the bits that are set in a or b, which are uint8.", 2, F::Or, {}, &CheckBits},
      {"xor", "Keeps the bits that differ between a and b, which are uint8.", 2, F::Xor, {}, &CheckBits},
      {"not", "Inverts the bits of uint8 elements.", 1, F::Not, {}, &CheckBits}};
  return table;
}

const Entry* FindEntry(std::string_view name) {
  const auto found = std::ranges::find_if(Table(), [&](const Entry& entry) { return entry.name == name; });
  return found == Table().end() ? nullptr : &*found;
}

Shape Broadcast(const TensorDesc& a, const TensorDesc& b) {
  const bool aIsLonger = a.shape.Rank() >= b.shape.Rank();
  Shape shape = aIsLonger ? a.shape : b.shape;
  size_t axis = shape.Rank() - std::min(a.shape.Rank(), b.shape.Rank());
  for (const int64_t extent : aIsLonger ? b.shape : a.shape) {
    if (shape[axis] == 1) shape[axis] = extent;
    if (extent != 1 && extent != shape[axis]) {
      Fail(ErrorCode::InvalidArgument, "{} and {} cannot be broadcast to one shape", ToString(a), ToString(b));
    }
    ++axis;
  }
  return shape;
}

TensorDesc OutputOf(const Entry& entry, const OpProblem& problem) {
  const std::vector<TensorDesc>& inputs = problem.inputs;
  const bool hasValue = problem.attributes.Has("value");
  if (entry.operands == 2 && inputs.size() != (hasValue ? 1 : 2)) {
    Fail(ErrorCode::InvalidArgument, "it takes 2 inputs, or 1 and 'value', not {} {} 'value'", inputs.size(),
         hasValue ? "and" : "without");
  }
  TensorDesc output = entry.operands == 1 ? OnlyInput(problem) : inputs[0];
  CheckArithmeticType(output);
  if (inputs.size() == 2) {
    if (inputs[1].type != output.type) {
      Fail(ErrorCode::InvalidArgument, "the inputs must have one type, but are {} and {}", ToString(inputs[0]),
           ToString(inputs[1]));
    }
    output.shape = Broadcast(inputs[0], inputs[1]);
    output.ByteSize();
  }
  if (problem.Name() == "compare") output.type = DataType::UInt8;
  return output;
}

ElementTask TaskOf(const Entry& entry, const OpProblem& problem) {
  ElementTask task{{entry.function}};
  if (problem.attributes.Has("value")) {
    const Shape& shape = problem.inputs[0].shape;
    const bool uniform = problem.attributes.Numbers("value").size() == 1 || shape.Rank() == 0;
    const std::vector<double> values = PerChannel(problem, "value", uniform ? 1 : shape[shape.Rank() - 1]);
    task.b.assign(values.begin(), values.end());
  }
  if (entry.refine != nullptr) entry.refine(problem, task);
  return task;
}

}  // namespace

bool IsElementOperator(std::string_view name) {
  return name == "normalize" || name == "convert" || FindEntry(name) != nullptr;
}

ElementTask ElementTaskOf(const OpProblem& problem) {
  if (problem.Name() == "convert") return {{F::Copy}};
  if (problem.Name() != "normalize") return TaskOf(*FindEntry(problem.Name()), problem);
  ElementTask task{{F::MultiplyAdd}};
  for (const ChannelScale& scale : ScalesOf(problem)) {
    task.b.push_back(static_cast<float>(scale.gain));
    task.c.push_back(static_cast<float>(scale.bias));
  }
  return task;
}

void AddElementwiseOperators(OperatorRegistry& registry) {
  for (const Entry& entry : Table()) {
    Schema schema{entry.name, entry.summary, entry.params};
    if (entry.operands == 2) {
      schema.params.emplace(schema.params.begin(), "value", Numbers,
                            "b, as one number or one for each channel. Without it, b is a second input of the same "
                            "type, and the two are broadcast as in NumPy.");
    }
    const auto inferOutputs = [&entry](const OpProblem& problem) {
      const TensorDesc output = OutputOf(entry, problem);
      TaskOf(entry, problem);
      return std::vector{output};
    };
    const TaskMaker taskOf = [&entry](const OpProblem& problem) { return TaskOf(entry, problem); };
    registry.operators.push_back(
        {std::move(schema), inferOutputs, {VectorElements(taskOf), ReferenceElements(taskOf)}});
  }
}

}  // namespace MxBase
