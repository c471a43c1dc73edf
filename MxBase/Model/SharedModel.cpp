#include "MxBase/Model/SharedModel.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Model/Preprocessing.h"
#include "MxBase/Runtime/Cpu/Cores.h"

namespace MxBase {

NetworkSpec SpecOf(const ModelCard& card, const std::filesystem::path& weights) {
  return {weights, card.architecture, PreprocessedDesc(card.preprocessing), card.batch, card.constants};
}

const Network* SharedModel::LoadIfPresent() {
  if (!searched_) {
    if (const auto weights = folders_.FindWeights(card_)) Read(*weights);
    searched_ = true;
  }
  return network_.get();
}

const Network& SharedModel::Load(const std::stop_token& stop) {
  if (!network_) Read(folders_.FetchWeights(card_, stop));
  return *network_;
}

void SharedModel::Read(const std::filesystem::path& weights) {
  network_ = ReadNetwork(engine_, SpecOf(card_, weights));
  weightBytes_ = std::filesystem::file_size(weights);
}

SlotBudget SharedModel::Budget(const Device& device) const {
  return BudgetSlots(std::min(device.Workers(), UsableCores()), weightBytes_);
}

ModelSlots& SharedModel::Slots(const std::string& precision, const Device& device, bool busy) {
  const std::string resolved = network_->ResolvePrecision(precision);
  if (precision != "auto" && precision != resolved) {
    Log(LogLevel::Warning, "{} has no {} on this CPU, so '{}' runs in {}", network_->Engine(), precision, card_.name,
        resolved);
  }
  const SlotBudget budget = Budget(device);
  const auto compile = [this, resolved, budget] { return network_->Compile(resolved, budget.threadsEach); };
  return slots_.try_emplace(resolved, compile, budget.slots, busy).first->second;
}

std::unique_ptr<const Decoder> SharedModel::MakeDecoder(const DecodeOptions& options) const {
  try {
    return MxBase::MakeDecoder(card_.decoder, network_->OutputsOfOne(), PreprocessedSize(card_.preprocessing), options);
  } catch (const Error& error) {
    Fail(error.Code(), "the model '{}' does not fit its card: {}", card_.name, error.what());
  }
}

std::vector<std::string> SharedModel::Describe(const std::string& precision, const Device& device) const {
  if (!network_) return {fmt::format("{}, which is downloaded on first use", card_.name)};
  std::vector<std::string> outputs;
  for (const Port& output : network_->Outputs()) outputs.push_back(ToString(output.desc));
  const SlotBudget budget = Budget(device);
  return {fmt::format("{}: {} -> {}", card_.name, ToString(network_->Input()), Join(outputs, " ")),
          fmt::format("{} in {}; up to {} slot(s) of {} thread(s)", network_->Engine(),
                      network_->ResolvePrecision(precision), budget.slots, budget.threadsEach)};
}

const ModelCard& ModelLibrary::Card(const std::string& reference, const std::filesystem::path& base) {
  const std::filesystem::path path = std::filesystem::weakly_canonical(folders_.Find(reference, base));
  if (!cards_.contains(path)) cards_.emplace(path, folders_.ReadCard(reference, base));
  return cards_.at(path);
}

std::shared_ptr<SharedModel> ModelLibrary::Get(const ModelCard& card, const std::string& engine) {
  std::shared_ptr<SharedModel>& model = models_[{card.path, engine}];
  if (!model) model = std::make_shared<SharedModel>(card, engine, folders_);
  return model;
}

}  // namespace MxBase
