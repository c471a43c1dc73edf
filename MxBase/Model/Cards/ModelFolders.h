#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "MxBase/Model/Cards/ModelCard.h"

namespace MxBase {

/// Where cards and weights are kept: the folders of MXBASE_MODEL_PATH and of the settings, the shipped cards, and the
/// user's cache.
class ModelFolders {
 public:
  explicit ModelFolders(const std::vector<std::string>& fromSettings = {}, std::vector<CustomDecoder> ownDecoders = {});

  std::vector<std::string> CardNames() const;
  /// `reference` is a card's name, or a path from `base` to a card or to a model file. Gives the card's path, or
  /// the model file's if none lies beside it.
  std::filesystem::path Find(const std::string& reference, const std::filesystem::path& base) const;
  /// That card. For a bare model file it makes one, or throws with the keys that the file does not settle.
  ModelCard ReadCard(const std::string& reference, const std::filesystem::path& base) const;

  /// The weights on this machine, checked against the card. Nothing if they are still to be downloaded.
  std::optional<std::filesystem::path> FindWeights(const ModelCard& card) const;
  /// Downloads them into the cache if they are not here.
  std::filesystem::path FetchWeights(const ModelCard& card, const std::stop_token& stop = {}) const;

 private:
  std::vector<std::filesystem::path> CardFolders() const;

  std::vector<std::filesystem::path> folders_;
  std::vector<CustomDecoder> ownDecoders_;
};

}  // namespace MxBase
