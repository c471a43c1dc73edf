#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "MxBase/Model/Engines/Network.h"

namespace MxBase {

/// A card for a model file that has none, from its metadata and shapes. Where those could mislead, it runs the model.
struct CardGuess {
  /// YAML, ready to be saved beside the file. Comments mark what was assumed.
  std::string text;
  /// The keys that the file does not settle, as in "preprocess.color". The card can be used as it is if there are none.
  std::vector<std::string> openKeys;
  /// Why the decoder is open, if it is.
  std::string doubt;
};

CardGuess GuessCard(const std::filesystem::path& weights, ModelFileInfo file);

}  // namespace MxBase
