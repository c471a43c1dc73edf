#include "MxBase/Model/Cards/FamilyGuess.h"

#include <algorithm>
#include <numeric>

namespace MxBase {
namespace {

// The shape of some weights whose name holds the word. Null if there are none.
const Shape* WeightsNamed(const ModelFileInfo& file, std::string_view word) {
  const auto found = std::ranges::find_if(
      file.weights, [&](const auto& entry) { return entry.first.find(word) != std::string::npos; });
  return found != file.weights.end() ? &found->second : nullptr;
}

// RT-DETR and its heirs take plain levels with a convolutional backbone, and ImageNet's with a transformer.
Recipe RecipeOfBackbone(const ModelFileInfo& file) {
  if (WeightsNamed(file, "dinov3") != nullptr) return Recipe::StretchedImageNet;
  const bool isHeir = WeightsNamed(file, "enc_score_head") != nullptr;
  return isHeir && WeightsNamed(file, "cls_token") == nullptr ? Recipe::Stretched : Recipe::StretchedSomehow;
}

std::optional<FamilyGuess> GuessDetr(const Clues& clues) {
  const ModelFileInfo& file = clues.file;
  if (std::ranges::count(file.inputs, "orig_target_sizes", &Port::name) > 0 && clues.Output("labels") != nullptr &&
      clues.Output("boxes") != nullptr && clues.Output("scores") != nullptr) {
    const Shape* classes = WeightsNamed(file, "enc_score_head.bias");
    return FamilyGuess{"ssd", "RT-DETR, D-FINE or DEIM with its postprocessor", RecipeOfBackbone(file),
                       classes != nullptr && classes->Rank() == 1 ? (*classes)[0] : 0};
  }
  const auto hasRows = [](const Port* port) { return port != nullptr && port->desc.shape.Rank() == 3; };
  const Port* dets = clues.Output("dets");
  if (const Port* labels = clues.Output("labels"); hasRows(dets) && hasRows(labels) && dets->desc.shape[2] == 4)
    return FamilyGuess{"{type: rt_detr, outputs: [labels, dets]}", "RF-DETR", Recipe::StretchedImageNet,
                       labels->desc.shape[2]};

  const Port* logits = clues.Output("logits") != nullptr ? clues.Output("logits") : clues.Output("pred_logits");
  if (!hasRows(logits) || !hasRows(clues.Output("pred_boxes"))) return std::nullopt;
  // With nothing to see, DETR's queries choose "no object". Its heirs have no such class, and all their logits are low.
  const Answer answer = clues.tryOut(114, 58)[logits - file.outputs.data()];
  const int64_t classes = answer.shape[2];
  int64_t forNothing = 0;
  int64_t forNone = 0;
  for (auto row = answer.values.begin(); row != answer.values.end(); row += classes) {
    const auto best = std::max_element(row, row + classes);
    forNothing += *best > 0 && best - row == classes - 1 ? 1 : 0;
    forNone += *best < 0 ? 1 : 0;
  }
  const char* why = "by the names and values of the outputs";
  if (2 * forNothing > answer.shape[1]) return FamilyGuess{"detr", why, Recipe::StretchedImageNet, classes - 1};
  if (2 * forNone > answer.shape[1]) return FamilyGuess{"rt_detr", why, RecipeOfBackbone(file), classes};
  return FamilyGuess{"", "detr if the last class means 'no object', or else rt_detr"};
}

std::optional<FamilyGuess> GuessPaddleOcr(const Clues& clues) {
  const ModelFileInfo& file = clues.file;
  if (file.inputs.size() != 1 || file.inputs[0].name != "x" || file.outputs.size() != 1) return std::nullopt;
  const Shape& shape = file.outputs[0].desc.shape;
  if (shape.Rank() == 3 && (!clues.Metadata("character").empty() || !clues.input))
    return FamilyGuess{"ctc", "a PaddleOCR reader", Recipe::TextLine};
  if (shape.Rank() != 4 || shape[1] != 1) return std::nullopt;
  // Other models give one map too, but it does not light up on text alone.
  const Answer map = clues.tryOut(127.5F, 127.5F)[0];
  const int64_t third = std::ssize(map.values) / 3;
  const auto mean = [&](int part) {
    return std::accumulate(map.values.begin() + part * third, map.values.begin() + (part + 1) * third, 0.0) /
           static_cast<double>(third);
  };
  if (!(mean(1) > 0.03 && std::abs(mean(0)) + std::abs(mean(2)) < mean(1) / 10)) return std::nullopt;
  return FamilyGuess{"text_regions", "it marks the text in a test picture", Recipe::TextRegions};
}

std::string Candidates(const ModelFileInfo& file) {
  if (file.outputs.size() >= 3) return "perhaps ssd, which reads boxes, scores and classes";
  const Shape& shape = file.outputs[0].desc.shape;
  const auto longAxes =
      shape.Rank() < 2 ? 0 : std::count_if(shape.begin() + 1, shape.end(), [](int64_t extent) { return extent != 1; });
  if (longAxes <= 1) return "classify or embed";
  if (shape.Rank() == 4) return "perhaps segment";
  if (shape.Rank() == 3 && shape[2] == 6) return "perhaps end_to_end";
  return "docs/decoders.md lists the decoders";
}

}  // namespace

std::string Clues::Metadata(const std::string& key) const {
  const auto found = file.metadata.find(key);
  return found != file.metadata.end() ? found->second : "";
}

const Port* Clues::Output(std::string_view name) const {
  const auto found = std::ranges::find(file.outputs, name, &Port::name);
  return found != file.outputs.end() ? &*found : nullptr;
}

FamilyGuess GuessFamily(const Clues& clues) {
  if (clues.file.outputs.empty()) return {"", "the model has no outputs"};
  if (clues.Output("cls_8") != nullptr && clues.Output("obj_16") != nullptr && clues.Output("kps_32") != nullptr)
    return {"yunet", "by the names of the outputs", Recipe::Yunet};
  for (const auto part : {&GuessUltralytics, &GuessDetr, &GuessPaddleOcr, &GuessYoloByShape}) {
    if (std::optional<FamilyGuess> guess = part(clues)) return *guess;
  }
  return {"", Candidates(clues.file)};
}

}  // namespace MxBase
