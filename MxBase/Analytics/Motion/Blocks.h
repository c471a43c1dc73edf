#pragma once

#include <vector>

#include "MxBase/Runtime/Image.h"

namespace MxBase {

/// One level for each small square of a picture, of which there are about 240 along its longer side. A mean over a
/// square has little of the noise of its pixels.
struct Blocks {
  /// The picture must be in memory that the host can read.
  static Blocks Brightness(const Image& picture);
  /// How far the brightness lies from mid-gray.
  static Blocks AwayFromGray(const Image& picture);

  Size grid;
  /// Row by row, from 0 to 255.
  std::vector<uint8_t> levels;
};

}  // namespace MxBase
