#pragma once

#include <string>

#include "MxBase/Core/TensorDesc.h"

namespace MxBase {

/// An input or an output of a model.
struct Port {
  std::string name;
  TensorDesc desc;

  bool operator==(const Port&) const = default;
};

}  // namespace MxBase
