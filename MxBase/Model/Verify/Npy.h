#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "MxBase/Core/TensorDesc.h"

namespace MxBase {

/// What numpy.save wrote.
struct NpyArray {
  /// The file's, for messages.
  std::string name;
  Shape shape;
  /// The last axis changes fastest.
  std::vector<float> values;
};

/// Reads floats, integers and flags, in either byte order and axis order. Throws on anything else, and on NaN.
NpyArray ReadNpy(const std::filesystem::path& path);

/// `shape` without its axes of length 1.
Shape Squeezed(const Shape& shape);

}  // namespace MxBase
