#include "MxBase/SingleOp/CustomOperator.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/SingleOp/Operator.h"

namespace MxBase {
namespace {

Param::Type TypeOf(const Value& value) {
  using enum Param::Type;
  if (value.GetIf<bool>() != nullptr) return Flag;
  if (value.GetIf<double>() != nullptr) return Number;
  if (value.GetIf<std::string>() != nullptr) return Text;
  return value.GetIf<Value::Numbers>() != nullptr ? Numbers : Texts;
}

// All but the kernel.
Operator Declare(const CustomOperator& custom) {
  if (custom.name.empty()) Fail(ErrorCode::InvalidArgument, "an operator needs a name");
  Operator op{{custom.name, "An operator of the application's."}};
  for (const auto& [name, fallback] : custom.attributes) {
    if (op.schema.Find(name) != nullptr) {
      Fail(ErrorCode::InvalidArgument, "{}: the attribute '{}' is declared twice", custom.name, name);
    }
    op.schema.params.push_back(
        Param(name, TypeOf(fallback), "").Items(0, std::numeric_limits<size_t>::max()).Default(fallback));
  }
  try {
    op.schema.Complete({});
  } catch (const Error& error) {
    Fail(error.Code(), "{}: the default of {}", custom.name, error.what());
  }
  op.inferOutputs = [describe = custom.outputs](const OpProblem& problem) {
    if (!describe && problem.inputs.empty()) Fail(ErrorCode::InvalidArgument, "it takes at least 1 input, not 0");
    std::vector<TensorDesc> outputs =
        describe ? describe(problem.inputs, problem.attributes) : std::vector{problem.inputs[0]};
    if (outputs.empty()) Fail(ErrorCode::InvalidArgument, "it must describe at least 1 output, not 0");
    for (const TensorDesc& output : outputs) output.ByteSize();
    return outputs;
  };
  return op;
}

std::vector<double> PackAttributes(const OpProblem& problem) {
  std::vector<double> values;
  for (const Param& param : problem.op->schema.params) {
    if (param.type == Param::Type::Flag) {
      values.push_back(problem.attributes.Flag(param.name) ? 1 : 0);
    } else if (param.type == Param::Type::Number) {
      values.push_back(problem.attributes.Number(param.name));
    } else {
      for (const double value : problem.attributes.Numbers(param.name)) values.push_back(value);
    }
  }
  return values;
}

}  // namespace

void RegisterOperator(const CustomOperator& op, HostFunction function) {
  Operator declared = Declare(op);
  if (!function) Fail(ErrorCode::InvalidArgument, "{}: the function is empty", op.name);
  // Shared, so that every launcher calls the one function object and its state is not copied.
  const auto prepare = [shared = std::make_shared<HostFunction>(std::move(function))](const OpProblem& problem) {
    return Offer{MakeKernel([shared, problem](const Command& command) {
      try {
        (*shared)(command.inputs, command.outputs, problem.attributes);
      } catch (...) {
        const Error error = CurrentError();
        Fail(error.Code(), "{}: {}", problem.Name(), error.what());
      }
    })};
  };
  declared.variants.push_back({"reference", prepare});
  AddOperator(std::move(declared));
}

void RegisterOperator(const CustomOperator& op, const KernelFunction& function, const LaunchOptions& options) {
  Operator declared = Declare(op);
  for (Param& param : declared.schema.params) {
    if (param.type == Param::Type::Text || param.type == Param::Type::Texts) {
      Fail(ErrorCode::InvalidArgument, "{}: a module's function takes only numbers and flags, but '{}' is text",
           op.name, param.name);
    }
    if (param.IsList()) param.fewestItems = param.mostItems = param.fallback->GetIf<Value::Numbers>()->size();
  }
  const auto prepare = [function, options](const OpProblem& problem) {
    const std::vector<double> values = PackAttributes(problem);
    return Offer{function.Prepare(Device::Current(), {.host = std::as_bytes(std::span(values))}, options)};
  };
  declared.variants.push_back({"reference", prepare});
  AddOperator(std::move(declared));
}

}  // namespace MxBase
