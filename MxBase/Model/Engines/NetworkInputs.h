#pragma once

#include <optional>

#include "MxBase/Model/Engines/Network.h"

namespace MxBase {

/// How each input of a model file is fed, whatever the engine.
struct NetworkInputs {
  size_t picture = 0;
  /// For Network::Input. The file's own shape may lack the batch axis.
  TensorDesc batch;
  /// One for each input, with no axis open.
  std::vector<Shape> shapes;
  /// One for each input: all its elements, or none for the picture.
  std::vector<std::vector<double>> values;
};

/// `declared` has -1 for open axes, and no axes where even the rank is open. Throws if `spec` does not fit.
NetworkInputs SettleInputs(const std::vector<Port>& declared, NetworkSpec spec);

}  // namespace MxBase
