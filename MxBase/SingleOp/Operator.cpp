#include "MxBase/SingleOp/Operator.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"

namespace MxBase {

const std::string& OpProblem::Name() const {
  return op->schema.name;
}

std::vector<std::string> OperatorRegistry::Names() const {
  std::vector<std::string> names;
  names.reserve(operators.size());
  for (const Operator& op : operators) names.push_back(op.schema.name);
  return names;
}

const Operator& OperatorRegistry::Find(std::string_view name) const {
  for (const Operator& op : operators) {
    if (op.schema.name == name) return op;
  }
  throw Error(ErrorCode::NotFound, UnknownName("operator", name, Names()));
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
