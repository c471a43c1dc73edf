#pragma once

#include <memory>
#include <string>
#include <vector>

#include "MxBase/Core/Geometry.h"

namespace MxBase {

/// One line of text in any script, as the system's fonts show it.
struct Lettering {
  /// Thread-safe. A very long text is cut short.
  static std::shared_ptr<const Lettering> Of(const std::string& text, int lineHeight);

  Size size;
  /// Row by row, from 0 to 255.
  std::vector<uint8_t> ink;
};

}  // namespace MxBase
