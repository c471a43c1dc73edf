#include "MxBase/SingleOp/Operator.h"

#include <map>
#include <mutex>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"

namespace MxBase {
namespace {

struct AddedOperators {
  std::mutex mutex;
  std::map<std::string, Operator, std::less<>> byName;
};

AddedOperators& Added() {
  static auto* added = new AddedOperators;  // Never destroyed: work that is still queued at exit refers to them.
  return *added;
}

}  // namespace

const std::string& OpProblem::Name() const {
  return op->schema.name;
}

std::vector<std::string> OperatorRegistry::Names() const {
  std::vector<std::string> names;
  names.reserve(operators.size());
  for (const Operator& op : operators) names.push_back(op.schema.name);
  const std::scoped_lock lock(Added().mutex);
  for (const auto& added : Added().byName) names.push_back(added.first);
  return names;
}

const Operator& OperatorRegistry::Find(std::string_view name) const {
  for (const Operator& op : operators) {
    if (op.schema.name == name) return op;
  }
  {
    const std::scoped_lock lock(Added().mutex);
    if (const auto found = Added().byName.find(name); found != Added().byName.end()) return found->second;
  }
  throw Error(ErrorCode::NotFound, UnknownName("operator", name, Names()));
}

void AddOperator(Operator op) {
  const std::string name = op.schema.name;
  for (const Operator& builtin : Operators().operators) {
    if (builtin.schema.name == name) Fail(ErrorCode::InvalidArgument, "there is a built-in operator named '{}'", name);
  }
  const std::scoped_lock lock(Added().mutex);
  if (!Added().byName.emplace(name, std::move(op)).second) {
    Fail(ErrorCode::InvalidArgument, "an operator named '{}' is registered already", name);
  }
}

OpProblem Resolve(const OperatorDesc& desc) {
  const Operator& op = Operators().Find(desc.Name());
  try {
    for (const TensorDesc& input : desc.InputDescs()) input.ByteSize();
    OpProblem problem{&op, op.schema.Complete(desc.Attributes()), desc.InputDescs(), desc.OutputDescs()};
    problem.outputs = op.inferOutputs(problem);
    const std::vector<TensorDesc>& described = desc.OutputDescs();
    if (!described.empty() && described.size() != problem.outputs.size()) {
      Fail(ErrorCode::InvalidArgument, "it has {} output(s), but {} are described", problem.outputs.size(),
           described.size());
    }
    for (size_t i = 0; i < described.size(); ++i) {
      if (described[i] == problem.outputs[i]) continue;
      Fail(ErrorCode::InvalidArgument, "output {} would be {}, but is described as {}", i, ToString(problem.outputs[i]),
           ToString(described[i]));
    }
    return problem;
  } catch (const Error& error) {
    Fail(error.Code(), "{}: {}", desc.Name(), error.what());
  }
}

}  // namespace MxBase
