#include "MxBase/Core/Extensions.h"

namespace MxBase {

void CheckPlainName(std::string_view kind, const std::string& name) {
  if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos)
    Fail(ErrorCode::InvalidArgument, "the {} name '{}' must be made of small letters, digits and '_'", kind, name);
}

void CheckExtension(std::string_view kind, const std::string& name, const std::vector<Param>& keys,
                    const std::vector<std::string>& takenNames, std::vector<std::string> takenKeys) {
  CheckPlainName(kind, name);
  if (std::ranges::count(takenNames, name) > 0)
    Fail(ErrorCode::InvalidArgument, "the {} name '{}' is one of MxBase's own", kind, name);
  for (const Param& key : keys) {
    try {
      CheckPlainName("key", key.name);
      if (std::ranges::count(takenKeys, key.name) > 0) Fail(ErrorCode::InvalidArgument, "'{}' is taken", key.name);

      if (key.isPath && (key.type != Param::Type::Text || key.byName))
        Fail(ErrorCode::InvalidArgument, "'{}' must be text to be a path", key.name);
      if (key.fallback) key.Check(*key.fallback);
    } catch (const Error& error) {
      Fail(error.Code(), "the {} '{}' declares a wrong key: {}", kind, name, error.what());
    }
    takenKeys.push_back(key.name);
  }
}

}  // namespace MxBase
