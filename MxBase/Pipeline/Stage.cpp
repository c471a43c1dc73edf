#include "MxBase/Pipeline/Stage.h"

#include "MxBase/Core/Error.h"
#include "MxBase/Core/Text.h"

namespace MxBase {

bool StageSetup::Attempt(std::string_view key, const std::function<void()>& step) const {
  try {
    step();
    return true;
  } catch (...) {
    diagnostics.AddCurrentError(node.Where(key));
    return false;
  }
}

const StageType& FindStageType(std::string_view name, const std::vector<StageType>& types) {
  std::vector<std::string> names;
  for (const StageType& type : types) {
    if (type.schema.name == name) return type;
    names.push_back(type.schema.name);
  }
  throw Error(ErrorCode::NotFound, UnknownName("stage type", name, names));
}

}  // namespace MxBase
