// The stages that are named after what a model does.
#include "MxBase/Core/Fail.h"
#include "MxBase/Stages/Models/ModelStages.h"

namespace MxBase {
namespace {

// In the order of Task.
constexpr std::array<std::pair<const char*, const char*>, 5> kStages{
    {{"detect", "Finds objects, with their keypoints or outlines if the model gives them."},
     {"classify", "Says which classes the picture, or each object, is of."},
     {"embed", "Describes the picture, or each object, as a vector. Before `track` it helps to know objects again."},
     {"segment", "Says which class each part of the picture, or of each object, shows."},
     {"read_text", "Reads one line of text in the picture, or in each object."}}};

bool SuitsStage(const ModelCard& card, Task task) {
  return TaskOf(card.decoder) == task || (task == Task::Segment && card.decoder.keys.Text("type") == "yolov8_segment");
}

void RefuseWithout(const StageSetup& setup, const std::vector<Param>& params) {
  const std::string& needed = params.front().name;
  for (const Param& param : params) {
    if (!setup.IsGiven(needed) && setup.IsGiven(param.name))
      setup.Refuse(param.name, fmt::format("'{}' needs '{}'", param.name, needed));
  }
}

std::vector<StagePart> Expand(const StageSetup& setup, Task task) {
  if (const ModelCard* card = CardOf(setup); card != nullptr && !SuitsStage(*card, task)) {
    setup.Refuse("model", fmt::format("the model '{}' is one for the stage '{}'", card->name,
                                      kStages.at(static_cast<size_t>(TaskOf(card->decoder))).first));
  }
  RefuseWithout(setup, CascadeParams(task));
  if (task == Task::Detect) RefuseWithout(setup, TileParams());
  if (setup.keys.Has("within") && setup.keys.Has("tiles"))
    setup.Refuse("tiles", "'tiles' and 'within' cannot be used together");
  const bool paced = RestOf(setup.keys).has_value();
  if (paced && setup.keys.Has("within"))
    setup.Refuse("within", "'within' takes 'every', and not 'interval' or 'motion_gate'");
  if (setup.keys.Has("within")) return CreateCascade(setup);

  std::vector<StagePart> parts;
  if (setup.keys.Has("tiles")) {
    parts.push_back({"tiles", {}, CreateTiles(setup)});
  } else {
    parts.push_back({"preprocess", {.staysOnStream = true}, CreatePreprocess(setup)});
    parts.push_back({"infer", {.staysOnStream = true}, CreateInfer(setup)});
    parts.push_back({"postprocess", {.staysOnStream = true}, CreatePostprocess(setup)});
  }
  if (paced) parts.insert(parts.begin(), {"pace", {Traits::Order::PerSource}, CreatePace(setup, parts.size())});
  return parts;
}

}  // namespace

StageType ShorthandStageType(Task task) {
  const auto& [name, summary] = kStages.at(static_cast<size_t>(task));
  Schema schema{
      name,
      std::string(summary) + " It is shorthand for preprocess, infer and postprocess, filled in from the model's card.",
      {ModelParam().Required()}};
  for (std::vector<Param> more :
       {PostprocessParams(task), InferParams(), task == Task::Detect ? PaceParams() : std::vector<Param>(),
        task == Task::Detect ? TileParams() : std::vector<Param>(), CascadeParams(task)})
    std::ranges::move(more, std::back_inserter(schema.params));
  return {.schema = std::move(schema), .traits = {.needsPixels = true}, .expand = [task](const StageSetup& setup) {
            return Expand(setup, task);
          }};
}

}  // namespace MxBase
