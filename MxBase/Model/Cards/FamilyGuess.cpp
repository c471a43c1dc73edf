#include "MxBase/Model/Cards/FamilyGuess.h"

#include <algorithm>

namespace MxBase {
namespace {

constexpr int64_t kBox = 4;
constexpr int64_t kCocoClasses = 80;
constexpr int64_t kCocoPoseValues = 56;

std::string Metadata(const ModelFileInfo& file, const std::string& key) {
  const auto found = file.metadata.find(key);
  return found != file.metadata.end() ? found->second : "";
}

bool HasOutput(const ModelFileInfo& file, std::string_view name) {
  return std::ranges::any_of(file.outputs, [&](const Port& port) { return port.name == name; });
}

int64_t Cells(Size input, int finestStride, int coarsestStride) {
  int64_t cells = 0;
  for (int stride = finestStride; stride <= coarsestStride; stride *= 2) {
    cells += int64_t{(input.width + stride - 1) / stride} * ((input.height + stride - 1) / stride);
  }
  return cells;
}

bool IsPyramid(int64_t rows, Size input, int64_t anchors) {
  return rows == anchors * Cells(input, 8, 32) || rows == anchors * Cells(input, 8, 64) ||
         rows == anchors * Cells(input, 4, 32);
}

std::optional<FamilyGuess> FromUltralyticsTask(const ModelFileInfo& file, int64_t labels) {
  const std::string task = Metadata(file, "task");
  if (task.empty() || !file.metadata.contains("imgsz") || !file.metadata.contains("names")) return std::nullopt;
  const char* why = "an Ultralytics export, by its metadata";
  if (task == "classify") return FamilyGuess{"classify", why, Recipe::UltralyticsCropped};
  const Shape& shape = file.outputs[0].desc.shape;
  if (shape.Rank() != 3 || (task != "detect" && task != "pose" && task != "segment")) {
    return FamilyGuess{"", "no decoder reads this Ultralytics task", Recipe::Ultralytics};
  }
  const bool suppressed =
      Metadata(file, "end2end") == "True" || Metadata(file, "args").find("'nms': True") != std::string::npos;
  // Older exports do not name their head, but only RT-DETR has a row for each query with a score for each class.
  const bool rowsOfClasses = !suppressed && task == "detect" && shape[2] == kBox + labels && shape[1] != shape[2];
  const bool namedDetr =
      Metadata(file, "head") == "RTDETRDecoder" || Metadata(file, "description").find("detr") != std::string::npos;
  if (rowsOfClasses && (namedDetr || (shape[1] == 300 && shape[2] != 6))) {
    return FamilyGuess{"rt_detr", why, Recipe::UltralyticsStretched};
  }
  if (namedDetr && shape[2] == 6) {
    return FamilyGuess{"", "rt_detr or end_to_end", Recipe::UltralyticsStretched};
  }
  if (suppressed || (task == "detect" && shape[2] == 6)) return FamilyGuess{"end_to_end", why, Recipe::Ultralytics};
  if (task == "detect") return FamilyGuess{"yolov8", why, Recipe::Ultralytics};
  return FamilyGuess{"yolov8_" + task, why, Recipe::Ultralytics};
}

std::optional<FamilyGuess> FromYoloShapes(const ModelFileInfo& file, std::optional<Size> input, int64_t labels) {
  const Shape& shape = file.outputs[0].desc.shape;
  if (shape.Rank() != 3) return std::nullopt;
  const char* why = "by the shape of the output";
  const bool alone = file.outputs.size() == 1;
  if (alone && labels > 0 && file.metadata.contains("stride") && shape[2] == kBox + 1 + labels) {
    return FamilyGuess{"yolov5", "a YOLOv5 export, by its metadata", Recipe::Ultralytics};
  }
  if (!input) return std::nullopt;
  if (alone && shape[2] > kBox + 1 && IsPyramid(shape[1], *input, 3)) {
    return FamilyGuess{"yolov5", why, Recipe::Ultralytics, shape[2] - kBox - 1};
  }
  if (alone && shape[2] > kBox && shape[1] == Cells(*input, 8, 32)) {
    // YOLOv6 and transposed YOLOv8 models have such rows too, and other pixels.
    if (file.outputs[0].name != "output" || shape[2] == kBox + 1 || shape[2] == kBox + kCocoClasses) {
      return FamilyGuess{"", "yolox if the boxes are offsets in a grid; yolov5 or yolov8 if they are pixels"};
    }
    return FamilyGuess{"yolox", "by the name and shape of the output", Recipe::Yolox, shape[2] - kBox - 1};
  }
  if (shape[1] <= kBox || !IsPyramid(shape[2], *input, 1)) return std::nullopt;
  if (alone && shape[1] == kCocoPoseValues && labels != shape[1] - kBox) {
    return FamilyGuess{"", "yolov8_pose for 17 keypoints, or yolov8 for 52 classes", Recipe::Ultralytics};
  }
  if (alone) return FamilyGuess{"yolov8", why, Recipe::Ultralytics, shape[1] - kBox};
  const Shape& prototypes = file.outputs[1].desc.shape;
  if (file.outputs.size() != 2 || prototypes.Rank() != 4) return std::nullopt;
  return FamilyGuess{"yolov8_segment", why, Recipe::Ultralytics, shape[1] - kBox - prototypes[1]};
}

std::string Candidates(const ModelFileInfo& file) {
  if (HasOutput(file, "pred_boxes")) return "detr if the last class means 'no object', or else rt_detr";
  if (file.outputs.size() >= 3) return "perhaps ssd, which reads boxes, scores and classes";
  const Shape& shape = file.outputs[0].desc.shape;
  const auto longAxes =
      shape.Rank() < 2 ? 0 : std::count_if(shape.begin() + 1, shape.end(), [](int64_t extent) { return extent != 1; });
  if (longAxes <= 1) return "classify or embed";
  if (shape.Rank() == 4) return "perhaps segment";
  if (shape.Rank() == 3 && shape[2] == 6) return "perhaps end_to_end";
  return "docs/models.md lists the decoders";
}

}  // namespace

FamilyGuess GuessFamily(const ModelFileInfo& file, std::optional<Size> input, int64_t labels) {
  if (file.outputs.empty()) return {"", "the model has no outputs"};
  if (HasOutput(file, "cls_8") && HasOutput(file, "obj_16") && HasOutput(file, "kps_32")) {
    return {"yunet", "by the names of the outputs", Recipe::Yunet};
  }
  if (std::optional<FamilyGuess> guess = FromUltralyticsTask(file, labels)) return *guess;
  if (std::optional<FamilyGuess> guess = FromYoloShapes(file, input, labels)) return *guess;
  return {"", Candidates(file)};
}

}  // namespace MxBase
