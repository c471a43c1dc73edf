#include "MxBase/Model/ModelKeys.h"

#include <cmath>

#include "MxBase/Core/Error.h"
#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Model/Engines/Engines.h"

namespace MxBase {

using enum Param::Type;

std::vector<Param> EngineParams() {
  return {Param("engine", Text,
                fmt::format("What runs the model. By default `{}`, or `{}` or the next for a model that it cannot run, "
                            "and `{}` on a GPU.",
                            Engines()[0].name, Engines()[1].name, EngineOf({}, true)))
              .OneOf(EngineNames()),
          Param("precision", Text, "`auto` is bf16 where that is faster on this CPU, and TF32 on a GPU.")
              .OneOf({"auto", "fp32", "bf16"})
              .Default("auto")};
}

std::string EngineOf(const Params& keys, bool onGpu) {
  const auto fits = [&](const Engine& engine) { return !onGpu || engine.checkGpu != nullptr; };
  const std::string& usual = std::ranges::find_if(Engines(), fits)->name;
  if (!keys.Has("engine")) return onGpu ? usual : "";
  if (!fits(FindEngine(keys.Text("engine"))))
    Fail(ErrorCode::InvalidArgument, "'engine: {}' runs only with 'device: cpu'; on a GPU the engine is {}",
         keys.Text("engine"), usual);
  return keys.Text("engine");
}

std::vector<Param> DecodeParams(std::optional<Task> task) {
  using enum Task;
  const auto isFor = [&](std::initializer_list<Task> tasks) { return !task || std::ranges::count(tasks, *task) > 0; };
  std::vector<Param> params;
  if (isFor({Detect, Classify, Segment, ReadText})) {
    params.push_back(Param("min_score", Number,
                           "What scores less is left out. By default 0.3 for objects, and 0 for classes and text.")
                         .Range(0, 1));
  }
  if (isFor({Detect, Classify, Segment}))
    params.push_back(Param("classes", Texts, "The labels or class ids to keep; by default all.").Items(1, 4096));
  if (isFor({Detect, Segment})) {
    params.push_back(Param("nms_iou", Number,
                           "A box that overlaps a better one by more is dropped. By default what is usual for the "
                           "model's family.")
                         .Range(0, 1));
    params.push_back(
        Param("nms_across_classes", Flag, "Whether a box can be dropped for one of another class.").Default(false));
  }
  if (isFor({ReadText}))
    params.push_back(
        Param("pattern", Text, "A regular expression. A text that it does not match as a whole is left out."));
  if (isFor({Classify}))
    params.push_back(Param("top_k", Int, "How many of a classifier's best classes to give.").Range(1, 1000).Default(1));
  return params;
}

std::vector<int> ClassIdsOf(const std::string& typed, const ModelCard& card) {
  const std::vector<std::string>& labels = card.decoder.labels;
  std::vector<int> ids;
  for (int id = 0; id < std::ssize(labels); ++id) {
    if (labels[id] == typed) ids.push_back(id);
  }
  if (!ids.empty()) return ids;
  constexpr double kPastAnyClass = 1e6;
  const double number = ParseNumber(typed).value_or(-1);
  const double count = labels.empty() ? kPastAnyClass : static_cast<double>(labels.size());
  if (number >= 0 && number < count && number == std::floor(number)) return {static_cast<int>(number)};
  throw Error(ErrorCode::NotFound, labels.empty() ? "the model '" + card.name + "' has no labels, so name the class '" +
                                                        typed + "' by its number"
                                                  : UnknownName("class", typed, labels));
}

DecodeOptions DecodeOptionsOf(const Params& keys, const ModelCard& card, const std::string& stage) {
  DecodeOptions options{stage};
  if (keys.Has("min_score")) options.minScore = static_cast<float>(keys.Number("min_score"));
  if (keys.Has("nms_iou")) options.nmsIou = static_cast<float>(keys.Number("nms_iou"));
  if (keys.Has("nms_across_classes")) options.nmsAcrossClasses = keys.Flag("nms_across_classes");
  if (keys.Has("top_k")) options.topK = keys.Int("top_k");
  if (keys.Has("pattern")) options.pattern.emplace(keys.Text("pattern"));
  for (const std::string& typed : keys.Has("classes") ? keys.Texts("classes") : Value::Texts())
    std::ranges::copy(ClassIdsOf(typed, card), std::back_inserter(options.classes));
  std::ranges::sort(options.classes);
  options.classes.erase(std::unique(options.classes.begin(), options.classes.end()), options.classes.end());
  return options;
}

}  // namespace MxBase
