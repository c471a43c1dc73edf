#pragma once

#include <optional>
#include <string>

#include "MxBase/Core/Geometry.h"
#include "MxBase/Model/Engines/Network.h"

namespace MxBase {

/// The ways to prepare a picture that a family's training code fixes.
enum class Recipe { Unknown, Yolox, Yunet, Ultralytics, UltralyticsStretched, UltralyticsCropped };

struct FamilyGuess {
  /// The value of a card's `decoder`. Empty if the file does not settle it.
  std::string decoder;
  /// Why it is that one, or else which it may be.
  std::string remark;
  Recipe recipe = Recipe::Unknown;
  /// 0 or less if the shapes do not tell.
  int64_t classes = 0;
};

/// `input` is the size of the model's picture, and `labels` the number of class names in its metadata, or 0.
FamilyGuess GuessFamily(const ModelFileInfo& file, std::optional<Size> input, int64_t labels);

}  // namespace MxBase
