#include "MxBase/Stages/Models/ModelStages.h"

#include "MxBase/Core/Text.h"
#include "MxBase/Model/Engines/Engines.h"
#include "MxBase/Model/ModelKeys.h"
#include "MxBase/Model/Preprocessing.h"
#include "MxBase/Runtime/DeviceState.h"

namespace MxBase {

Param ModelParam() {
  return {"model", Param::Type::Text, "A card's name, or the path of a card or of a model file."};
}

const ModelCard* CardOf(const StageSetup& setup) {
  const ModelCard* card = nullptr;
  const std::filesystem::path base = setup.BaseFolderOf("model");
  setup.Attempt("model", [&] { card = &setup.models.Card(std::string(Trim(setup.keys.Text("model"))), base); });
  return card;
}

std::shared_ptr<SharedModel> ModelOf(const StageSetup& setup) {
  const bool asksForGpu = setup.keys.Text("device") == "cuda";
  std::string engine;
  const bool engineFits = setup.Attempt("engine", [&] { engine = EngineOf(setup.keys, asksForGpu); });
  const ModelCard* card = CardOf(setup);
  if (card == nullptr || !engineFits) return nullptr;
  // On a machine with no GPU such a pipeline is only checked, and any engine can tell the shapes.
  const bool onGpu = asksForGpu && setup.device.State().Backend().CudaOrdinal();
  if (asksForGpu && !onGpu && !FindEngine(engine).loads()) engine.clear();
  std::shared_ptr<SharedModel> model =
      setup.models.Get(*card, engine, onGpu ? std::optional(setup.device) : std::nullopt);
  return setup.Attempt("model", [&] { model->LoadIfPresent(); }) ? model : nullptr;
}

DecodeOptions DecodeOptionsOf(const StageSetup& setup, const ModelCard& card) {
  bool known = true;
  for (const std::string& typed : setup.keys.TextsOrNone("classes"))
    known &= setup.Attempt("classes", [&] { ClassIdsOf(typed, card); });
  if (setup.keys.Has("pattern")) known &= setup.Attempt("pattern", [&] { TextPattern{setup.keys.Text("pattern")}; });
  DecodeOptions options = known ? DecodeOptionsOf(setup.keys, card, setup.name) : DecodeOptions();

  setup.ForEachEntry("min_scores", [&](const std::string& name, const Value& score) {
    for (const int id : ClassIdsOf(name, card))
      options.minScoreOfClass[id] = static_cast<float>(*score.GetIf<double>());
  });
  return options;
}

Contents FindsOf(const StageSetup& setup, const ModelCard& card, const DecodeOptions& options) {
  if (TaskOf(card.decoder) != Task::Detect) return {};
  Contents finds;
  for (int id = 0; id < std::ssize(card.decoder.labels); ++id) {
    if (!options.classes.empty() && !std::ranges::binary_search(options.classes, id)) continue;
    Contents::Class& found = finds.classes[card.decoder.labels[id]];
    found.ids.insert(id);
    found.rests = RestOf(setup.keys);
  }
  finds.otherObjects = finds.classes.empty();
  return finds;
}

void AddFindings(Findings findings, std::vector<Object>& objects, Attributes& attributes) {
  std::ranges::move(findings.objects, std::back_inserter(objects));
  attributes.classes.merge(findings.attributes.classes);
  attributes.texts.merge(findings.attributes.texts);
  attributes.masks.merge(findings.attributes.masks);
  if (!findings.attributes.embedding.empty()) attributes.embedding = std::move(findings.attributes.embedding);
}

PartsStage::PartsStage(const StageSetup& setup)
    : device_(setup.device),
      model_(ModelOf(setup)),
      precision_(setup.keys.Text("precision")),
      specializes_(setup.keys.Flag("specialize")) {
  if (!model_) return;
  options_ = DecodeOptionsOf(setup, Card());
  finds_ = FindsOf(setup, Card(), options_);
  if (model_->LoadIfPresent() != nullptr) setup.Attempt("model", [&] { decoder_ = model_->MakeDecoder(options_); });
}

void PartsStage::Bind(const Contents& /*before*/, Contract& contract) {
  contract.gives = finds_;
}

void PartsStage::Prepare(const RunSetup& setup) {
  model_->Load(setup.stop);
  liveSources_ = setup.liveSources;
  RunningFor(1);
}

const PartsStage::Running& PartsStage::RunningFor(int widening) const {
  const std::scoped_lock lock(mutex_);
  if (const auto found = running_.find(widening); found != running_.end()) return found->second;
  SharedModel* model = widening == 1 ? &Chosen() : model_->Widened(widening);

  ModelSlots& slots = model->Slots(precision_, device_, {.inBackground = widening > 1, .liveSources = liveSources_});
  return running_[widening] = {model, model->MakeDecoder(options_), &slots};
}

SharedModel& PartsStage::Chosen() const {
  const bool specializes = specializes_ && model_->LoadIfPresent() != nullptr;
  return specializes ? model_->Specialized(PreprocessedSize(Card().preprocessing)) : *model_;
}

std::vector<std::string> PartsStage::DescribeModel(std::string parts) const {
  std::vector<std::string> lines = Chosen().Describe(precision_, device_);
  lines.insert(lines.begin(), std::move(parts));
  if (decoder_) lines.push_back(decoder_->Describe());
  return lines;
}

int PartsStage::WideningFor(float width, float height) const {
  constexpr int kWidest = 8;
  if (TaskOf(Card().decoder) != Task::ReadText || Card().preprocessing.Text("fit") != "letterbox") return 1;
  const Box input = BoxAround(PreprocessedSize(Card().preprocessing));
  int factor = 1;
  while (factor < kWidest && width * input.y1 > static_cast<float>(factor) * input.x1 * height) factor *= 2;
  return factor > 1 && model_->Widened(factor) != nullptr ? factor : 1;
}

std::optional<Predictor> PartsStage::TryPredictor(const Frame& frame, StageContext& context, int widening) const {
  const auto& [model, decoder, slots] = RunningFor(widening);
  if (std::shared_ptr<const Kernel> slot = slots->TryLease()) {
    return Predictor{model->Card(), model->GetNetwork(),      *decoder, std::move(slot), context.GetStream(),
                     frame.picture, frame.toPicture.Inverse()};
  }
  slots->WhenFree(context.Postpone());
  return std::nullopt;
}

}  // namespace MxBase
