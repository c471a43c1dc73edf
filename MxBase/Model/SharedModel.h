#pragma once

#include <map>
#include <memory>
#include <stop_token>
#include <string>

#include "MxBase/Model/ModelFolders.h"
#include "MxBase/Model/ModelSlots.h"
#include "MxBase/Model/Network.h"

namespace MxBase {

/// A card, its network once loaded, and the compiled copies that run it. Set it up on one thread; after that its slots
/// serve any.
class Model {
 public:
  Model(ModelCard card, ModelFolders folders) : card_(std::move(card)), folders_(std::move(folders)) {}

  const ModelCard& Card() const { return card_; }

  /// Loads the network if the weights are on this machine, and else gives null. Throws if it does not fit the card.
  const Network* LoadIfPresent();
  /// The same, after downloading the weights if need be.
  const Network& Load(const std::stop_token& stop);

  /// For a loaded model. Everyone who asks for the same precision shares the slots.
  ModelSlots& Slots(const std::string& precision, const Device& device, bool busy);
  SlotBudget Budget(const Device& device) const;

 private:
  void Read(const std::filesystem::path& weights);

  ModelCard card_;
  ModelFolders folders_;
  bool searched_ = false;
  size_t weightBytes_ = 0;
  std::unique_ptr<Network> network_;
  std::map<std::string, ModelSlots> slots_;
};

/// Gives all who name one card the same Model.
class ModelLibrary {
 public:
  explicit ModelLibrary(ModelFolders folders) : folders_(std::move(folders)) {}

  std::shared_ptr<Model> Get(const std::string& reference, const std::filesystem::path& base);

 private:
  ModelFolders folders_;
  std::map<std::filesystem::path, std::shared_ptr<Model>> models_;
};

}  // namespace MxBase
