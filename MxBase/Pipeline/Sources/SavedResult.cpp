#include "MxBase/Pipeline/Sources/SavedResult.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Pipeline/Results/Calendar.h"

namespace MxBase {
namespace {

// The ordered kind copies values as it grows, by recursion, so a deeply nested line would overflow the stack.
using Json = nlohmann::json;

// Unlike Json::value, it names the key of a wrong value. Null counts as absent.
template <typename T>
T Field(const Json& json, const char* key, const char* expected, T fallback) {
  const auto found = json.find(key);
  if (found == json.end() || found->is_null()) return fallback;
  try {
    return found->get<T>();
  } catch (const Json::exception&) {
    Fail(ErrorCode::Io, "'{}' must be {}", key, expected);
  }
}

std::string TextField(const Json& json, const char* key) {
  return Field<std::string>(json, key, "a text", "");
}

std::vector<double> NumbersField(const Json& json, const char* key) {
  return Field<std::vector<double>>(json, key, "a list of numbers", {});
}

// The list or map under `key`, or else null, which has no items.
const Json& Part(const Json& json, const char* key, Json::value_t type) {
  static const Json kAbsent;
  const auto found = json.find(key);
  if (found == json.end() || found->is_null()) return kAbsent;
  if (found->type() != type)
    Fail(ErrorCode::Io, "'{}' must be {}", key, type == Json::value_t::array ? "a list" : "a map of stages' names");
  return *found;
}

int64_t Whole(double value, const char* key, double most = 1e9) {
  if (value < 0 || value > most || value != std::floor(value))
    Fail(ErrorCode::Io, "'{}' must be a whole number from 0 to {}, not {}", key, most, value);
  return static_cast<int64_t>(value);
}

int WholeField(const Json& json, const char* key) {
  return static_cast<int>(Whole(Field(json, key, "a number", 0.0), key));
}

float Bounded(double value, const char* key) {
  if (std::abs(value) > Limits::kReplayCoordinate)
    Fail(ErrorCode::Io, "'{}' must be within the limit of {}, not {}", key, Limits::kReplayCoordinate, value);
  return static_cast<float>(value);
}

float ScoreField(const Json& json) {
  return Bounded(Field(json, "score", "a number", 1.0), "score");
}

Box BoxField(const Json& json, const char* owner) {
  const std::vector<double> corners = NumbersField(json, "box");
  if (corners.size() != 4) Fail(ErrorCode::Io, "{} needs a 'box' of four numbers: x0, y0, x1, y1", owner);
  const auto corner = [&](size_t i) { return Bounded(corners[i], "box"); };
  const Box box{corner(0), corner(1), corner(2), corner(3)};
  CheckSavedBox(box, 0);
  return box;
}

Keypoint ReadKeypoint(const Json& json) {
  if (!json.is_array() || json.size() != 3 || !std::all_of(json.begin(), json.end(), std::mem_fn(&Json::is_number)))
    Fail(ErrorCode::Io, "each of 'keypoints' must be three numbers: x, y, score");
  const auto number = [&](size_t i) { return Bounded(json[i].get<double>(), "keypoints"); };
  return {number(0), number(1), number(2)};
}

std::optional<Corners> CornersField(const Json& json) {
  constexpr const char* kExpected = "four points, each [x, y]";
  const auto points = Field<std::vector<std::array<double, 2>>>(json, "corners", kExpected, {});
  if (points.empty()) return std::nullopt;
  Corners corners;
  if (points.size() != corners.size()) Fail(ErrorCode::Io, "'corners' must be {}", kExpected);
  std::ranges::transform(points, corners.begin(), [](const std::array<double, 2>& point) {
    return Point{Bounded(point[0], "corners"), Bounded(point[1], "corners")};
  });
  return corners;
}

// Reads what models found in one frame, and holds all of it together to the limits.
class FindingsReader {
 public:
  std::vector<Object> ReadObjects(const Json& parent, size_t depth) {
    std::vector<Object> objects;
    for (const Json& json : Part(parent, "objects", Json::value_t::array)) {
      if (depth == Limits::kReplayDepth)
        Fail(ErrorCode::Io, "objects are nested deeper than the limit of {}", Limits::kReplayDepth);
      if (++objects_ > Limits::kReplayObjects) throw Error(ErrorCode::Io, TooManySavedObjects());
      Object object{BoxField(json, "an object"), ScoreField(json), WholeField(json, "class_id"),
                    TextField(json, "label"), TextField(json, "stage")};
      object.predicted = Field(json, "predicted", "true or false", false);
      for (const Json& point : Part(json, "keypoints", Json::value_t::array))
        object.keypoints.push_back(ReadKeypoint(point));
      object.corners = CornersField(json);
      object.attributes = ReadAttributes(json);
      object.objects = ReadObjects(json, depth + 1);
      objects.push_back(std::move(object));
    }
    return objects;
  }

  Attributes ReadAttributes(const Json& json) {
    Attributes attributes;
    for (const auto& [stage, list] : Part(json, "classes", Json::value_t::object).items()) {
      if (!list.is_array() || !std::all_of(list.begin(), list.end(), std::mem_fn(&Json::is_object)))
        Fail(ErrorCode::Io, "each of 'classes' must be a list of maps with a 'class_id', 'label' and 'score'");
      std::vector<ClassScore>& classes = attributes.classes[stage];
      for (const Json& one : list)
        classes.push_back({WholeField(one, "class_id"), TextField(one, "label"), ScoreField(one)});
    }
    for (const auto& [stage, read] : Part(json, "texts", Json::value_t::object).items()) {
      if (!read.contains("text")) Fail(ErrorCode::Io, "each of 'texts' must be a map with a 'text'");
      attributes.texts[stage] = {TextField(read, "text"), ScoreField(read)};
    }
    for (const auto& [stage, mask] : Part(json, "masks", Json::value_t::object).items())
      attributes.masks[stage] = ReadMask(mask);
    for (const double value : NumbersField(json, "embedding"))
      attributes.embedding.push_back(Bounded(value, "embedding"));
    return attributes;
  }

 private:
  Mask ReadMask(const Json& json) {
    const Box box = BoxField(json, "a mask");
    const std::vector<double> size = NumbersField(json, "size");
    const std::vector<double> runs = NumbersField(json, "runs");
    if (size.size() != 2 || runs.size() % 2 != 0)
      Fail(ErrorCode::Io, "a mask needs a 'size' of two numbers, and 'runs' in pairs of a value and a count");
    Mask mask{box, {static_cast<int>(Whole(size[0], "size")), static_cast<int>(Whole(size[1], "size"))}};
    const int64_t cells = int64_t{mask.size.width} * mask.size.height;
    maskCells_ += cells;
    if (maskCells_ > Limits::kReplayMaskCells)
      Fail(ErrorCode::Io, "the frame's masks have more cells than the limit of {}", Limits::kReplayMaskCells);
    int64_t covered = 0;
    for (size_t i = 1; i < runs.size(); i += 2) covered += Whole(runs[i], "runs");
    if (covered != cells) Fail(ErrorCode::Io, "a mask's 'runs' cover {} cells, and its 'size' has {}", covered, cells);
    mask.cells.reserve(cells);
    for (size_t i = 0; i < runs.size(); i += 2) {
      mask.cells.insert(mask.cells.end(), static_cast<size_t>(runs[i + 1]),
                        static_cast<uint16_t>(Whole(runs[i], "runs", UINT16_MAX)));
    }
    return mask;
  }

  size_t objects_ = 0;
  int64_t maskCells_ = 0;
};

}  // namespace

void CheckSavedBox(const Box& box, float score) {
  const auto isNear = [](float value) { return std::abs(value) <= Limits::kReplayCoordinate; };
  if (!std::ranges::all_of(std::array{box.x0, box.y0, box.x1, box.y1, score}, isNear))
    Fail(ErrorCode::Io, "a box's corners and score must be within the limit of {}", Limits::kReplayCoordinate);
  if (box.Width() < 0 || box.Height() < 0) Fail(ErrorCode::Io, "a box has a negative width or height");
}

std::string TooManySavedObjects() {
  return fmt::format("the frame has more objects than the limit of {}", Limits::kReplayObjects);
}

Result ReadResult(std::string_view line) {
  const Json json = Json::parse(line, nullptr, false);
  if (!json.is_object()) Fail(ErrorCode::Io, "the line is no whole JSON object");
  if (!json.contains("frame") || !json.contains("objects") || !json["objects"].is_array())
    Fail(ErrorCode::Io, "the line needs a 'frame' and a list of 'objects'");
  Result result{.source = TextField(json, "source"),
                .time = Field(json, "time", "a number", std::nan("")),
                .size = {WholeField(json, "width"), WholeField(json, "height")}};
  if (!json["frame"].is_null()) result.frame = Whole(Field(json, "frame", "a number", 0.0), "frame", 1e15);
  if (const std::string timestamp = TextField(json, "timestamp"); !timestamp.empty()) {
    result.timestamp = TimeZone("UTC").Parse(timestamp);
    if (!result.timestamp) Fail(ErrorCode::Io, "'timestamp' must be a time such as 2026-03-01T08:00:00Z");
  }
  if (const std::string error = TextField(json, "error"); !error.empty()) result.error = Error(ErrorCode::Io, error);
  FindingsReader reader;
  result.objects = reader.ReadObjects(json, 0);
  result.attributes = reader.ReadAttributes(json);
  for (const Json& event : Part(json, "events", Json::value_t::array))
    result.events.push_back({.type = TextField(event, "type")});
  return result;
}

}  // namespace MxBase
