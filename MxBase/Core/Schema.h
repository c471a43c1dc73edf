#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "MxBase/Core/Param.h"

namespace MxBase {

struct Schema {
  std::string name;
  std::string summary;
  std::vector<Param> params;

  const Param* Find(std::string_view key) const;
  std::vector<std::string> Keys() const;

  /// Checks every value and adds the defaults. Throws at the first mistake.
  Params Complete(const Params& given) const;
};

}  // namespace MxBase
