#include "MxBase/Model/Cards/CardGuess.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Core/Shipped.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Model/Cards/FamilyGuess.h"
#include "MxBase/Model/Cards/MetadataText.h"

namespace MxBase {
namespace {

// No key accepts it, so a card that still has one is refused and no default stands in for it.
constexpr std::string_view kOpen = "FILL_IN";

class CardWriter {
 public:
  void Section(const std::string& name) {
    guess_.text += name.empty() ? "" : name + ":\n";
    section_ = name;
  }

  void Key(std::string_view key, std::string_view value, std::string_view comment = {}) {
    guess_.text +=
        fmt::format("{}{}: {}{}{}\n", section_.empty() ? "" : "  ", key, value, comment.empty() ? "" : "  # ", comment);
  }

  void Open(const std::string& key, std::string_view hint) {
    Key(key, kOpen, hint);
    guess_.openKeys.push_back(section_.empty() ? key : section_ + "." + key);
  }

  void Comment(std::string_view text) { guess_.text += fmt::format("{}# {}\n", section_.empty() ? "" : "  ", text); }
  const CardGuess& Guess() const { return guess_; }

 private:
  CardGuess guess_;
  std::string section_;
};

struct PictureInput {
  const Port* port = nullptr;
  /// Empty if the shape does not tell.
  std::string layout;
  bool gray = false;
  std::optional<Size> size;
};

std::optional<Size> SizeWithinLimits(double width, double height) {
  if (std::min(width, height) < 1 || std::max(width, height) > Limits::kPictureSide) return std::nullopt;
  return Size{static_cast<int>(width), static_cast<int>(height)};
}

std::vector<std::string> MetadataList(const ModelFileInfo& file, const std::string& key) {
  const auto found = file.metadata.find(key);
  if (found == file.metadata.end()) return {};
  return ReadPythonList(found->second).value_or(std::vector<std::string>());
}

PictureInput FindPicture(const std::filesystem::path& weights, const ModelFileInfo& file) {
  const auto port = std::ranges::max_element(file.inputs, {}, [](const Port& one) { return one.desc.shape.Rank(); });
  if (port == file.inputs.end() || port->desc.shape.Rank() < 3) {
    Fail(ErrorCode::Model, "the model '{}' has no input with the axes of a picture", weights.string());
  }
  const int64_t* axes = port->desc.shape.end() - 3;
  const auto isChannels = [](int64_t extent) { return extent == 1 || extent == 3; };
  PictureInput picture{&*port};
  if (isChannels(axes[0]) || isChannels(axes[2])) {
    const bool first = axes[0] == 3 || !isChannels(axes[2]);
    picture.layout = first ? "nchw" : "nhwc";
    picture.gray = axes[first ? 0 : 2] == 1;
    picture.size = SizeWithinLimits(static_cast<double>(axes[first ? 2 : 1]), static_cast<double>(axes[first ? 1 : 0]));
  }
  const std::vector<std::string> trained = MetadataList(file, "imgsz");
  if (!picture.size && trained.size() == 2) {
    picture.size = SizeWithinLimits(ParseNumber(trained[1]).value_or(0), ParseNumber(trained[0]).value_or(0));
  }
  return picture;
}

void WriteFit(CardWriter& card, Recipe recipe) {
  if (recipe == Recipe::Unknown) {
    card.Open("fit", "stretch, letterbox or center_crop");
  } else if (recipe == Recipe::UltralyticsStretched) {
    card.Key("fit", "stretch");
  } else if (recipe == Recipe::UltralyticsCropped) {
    card.Key("fit", "center_crop");
    card.Key("crop_fraction", "1");
    card.Key("interpolation", "antialiased");
  } else {
    card.Key("fit", "letterbox");
    card.Key("align", recipe == Recipe::Ultralytics ? "center" : "top_left");
    if (recipe == Recipe::Yolox) card.Key("rounding", "down");
    card.Key("pad_value", recipe == Recipe::Yunet ? "0" : "114");
  }
}

void WritePreprocessing(CardWriter& card, const PictureInput& picture, Recipe recipe) {
  const bool known = recipe != Recipe::Unknown;
  const bool rawBgr = recipe == Recipe::Yolox || recipe == Recipe::Yunet;
  card.Section("preprocess");
  if (known) card.Comment("Assumed to be what is standard for the family. `mxpipe verify` checks it.");
  if (picture.size) {
    card.Key("size", fmt::format("[{}, {}]", picture.size->width, picture.size->height));
  } else if (known) {
    card.Key("size", "[640, 640]", "assumed: the file leaves it open");
  } else {
    card.Open("size", "[width, height]");
  }
  if (picture.layout.empty()) card.Open("layout", "nchw or nhwc");
  if (picture.layout == "nhwc") card.Key("layout", "nhwc");
  if (picture.gray || known) {
    card.Key("color", picture.gray ? "gray" : (rawBgr ? "bgr" : "rgb"));
  } else {
    card.Open("color", "rgb or bgr");
  }
  WriteFit(card, recipe);
  if (picture.port->desc.type == DataType::UInt8) {
    card.Key("element_type", "uint8");
  } else if (!known) {
    card.Open("divide_by", "255 or 1; the model gets (pixel / divide_by - mean) / std");
    card.Open("mean", "0, or one for each channel, as in [0.485, 0.456, 0.406]");
    card.Open("std", "1, or one for each channel, as in [0.229, 0.224, 0.225]");
  } else if (!rawBgr) {
    card.Key("divide_by", "255");
  }
}

void WriteConstants(CardWriter& card, const ModelFileInfo& file, const PictureInput& picture) {
  if (file.inputs.size() > 1) card.Section("constants");
  for (const Port& input : file.inputs) {
    if (&input == picture.port) continue;
    card.Open(QuoteForYaml(input.name), "the values of this input, " + ToString(input.desc));
  }
}

void WriteDecoder(CardWriter& card, const ModelFileInfo& file, const FamilyGuess& family) {
  const std::vector<std::string> keypoints = MetadataList(file, "kpt_shape");
  if (family.decoder.empty()) {
    card.Open("decoder", family.remark);
  } else if (family.decoder == "yolov8_pose" && keypoints.size() == 2) {
    card.Key("decoder",
             fmt::format("{{type: yolov8_pose, keypoints: {}, keypoint_values: {}}}",
                         ParseNumber(keypoints[0]).value_or(0), ParseNumber(keypoints[1]).value_or(0)),
             family.remark);
  } else {
    card.Key("decoder", family.decoder, family.remark);
  }
}

std::vector<std::string> CocoLabels() {
  return Split(Trim(ReadFile(ShippedCards() / "coco.txt", Limits::kTextFileBytes)), '\n');
}

std::string ListOverLines(const std::vector<std::string>& items) {
  constexpr size_t kWidth = 100;
  std::vector<std::string> lines{""};
  for (const std::string& item : items) {
    if (lines.back().size() > kWidth) lines.emplace_back();
    lines.back() += (lines.back().empty() ? "" : ", ") + QuoteForYaml(item);
  }
  return "[" + Join(lines, ",\n  ") + "]";
}

void WriteLabels(CardWriter& card, const ModelFileInfo& file, std::vector<std::string> labels,
                 const FamilyGuess& family) {
  if (labels.empty() && file.metadata.contains("names")) {
    card.Open("labels", "a list or a file; the metadata's 'names' is no list of names");
    return;
  }
  if (labels.empty() && family.decoder == "yunet") labels = {"face"};
  if (labels.empty() && family.classes == 80) {
    card.Comment("Assumed to be COCO's, since there are 80 classes.");
    labels = CocoLabels();
  }
  if (labels.empty()) {
    card.Comment("labels: a list of names, or a file with one on each line. Without it, classes are numbered.");
  } else {
    card.Key("labels", ListOverLines(labels));
  }
}

}  // namespace

CardGuess GuessCard(const std::filesystem::path& weights, const ModelFileInfo& file) {
  const PictureInput picture = FindPicture(weights, file);
  const std::vector<std::string> labels = MetadataList(file, "names");
  const FamilyGuess family = GuessFamily(file, picture.size, std::ssize(labels));

  CardWriter card;
  for (const char* key : {"description", "license"}) {
    const auto found = file.metadata.find(key);
    if (found != file.metadata.end()) card.Key(key, QuoteForYaml(found->second.substr(0, found->second.find('\0'))));
  }
  card.Section("weights");
  card.Key("file", QuoteForYaml((weights.has_parent_path() ? std::filesystem::absolute(weights) : weights).string()));
  WritePreprocessing(card, picture, family.recipe);
  WriteConstants(card, file, picture);
  card.Section("");
  WriteDecoder(card, file, family);
  WriteLabels(card, file, labels, family);
  return card.Guess();
}

}  // namespace MxBase
