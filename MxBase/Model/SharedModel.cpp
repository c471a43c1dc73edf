#include "MxBase/Model/Model.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Model/Preprocessing.h"
#include "MxBase/Runtime/Cpu/Cores.h"

namespace MxBase {

const Network* Model::LoadIfPresent() {
  if (!searched_) {
    if (const auto weights = folders_.FindWeights(card_)) Read(*weights);
    searched_ = true;
  }
  return network_.get();
}

const Network& Model::Load(const std::stop_token& stop) {
  if (!network_) Read(folders_.FetchWeights(card_, stop));
  return *network_;
}

void Model::Read(const std::filesystem::path& weights) {
  std::unique_ptr<Network> network = ReadWithOpenVino(weights, card_);
  const TensorDesc picture = PreprocessedDesc(card_.preprocessing);
  const int64_t batch = std::clamp<int64_t>(network->Input().shape[0], 1, Limits::kBatch);
  const TensorDesc expected{{batch, picture.shape[0], picture.shape[1], picture.shape[2]}, picture.type};
  if (network->Input() != expected) {
    Fail(ErrorCode::Model, "the model '{}' does not fit its card: it takes {}, but the card's preprocessing gives {}",
         card_.name, ToString(network->Input()), ToString(expected));
  }
  for (const TensorDesc& output : network->Outputs()) {
    if (batch == 1 || output.shape[0] == batch) continue;
    Fail(ErrorCode::Model, "the model '{}' takes {} pictures at once, but its output {} does not start with that axis",
         card_.name, batch, ToString(output));
  }
  weightBytes_ = std::filesystem::file_size(weights);
  network_ = std::move(network);
}

SlotBudget Model::Budget(const Device& device) const {
  return BudgetSlots(std::min(device.Workers(), UsableCores()), weightBytes_);
}

ModelSlots& Model::Slots(const std::string& precision, const Device& device, bool busy) {
  const std::string resolved = network_->ResolvePrecision(precision);
  if (precision != "auto" && precision != resolved) {
    Log(LogLevel::Warning, "this CPU has no {}, so '{}' runs in {}", precision, card_.name, resolved);
  }
  const SlotBudget budget = Budget(device);
  const auto compile = [this, resolved, budget] { return network_->Compile(resolved, budget.threadsEach); };
  return slots_.try_emplace(resolved, compile, budget.slots, busy).first->second;
}

std::shared_ptr<Model> ModelLibrary::Get(const std::string& reference, const std::filesystem::path& base) {
  const std::filesystem::path card = folders_.FindCard(reference, base);
  std::shared_ptr<Model>& model = models_[std::filesystem::weakly_canonical(card)];
  if (!model) model = std::make_shared<Model>(ModelCard::Read(card), folders_);
  return model;
}

}  // namespace MxBase
