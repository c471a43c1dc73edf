#include "MxBase/Pipeline/Results/ObjectJson.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace MxBase {
namespace {

using Json = nlohmann::ordered_json;

double Pixels(float position) {
  return Rounded(position, 100);
}

double Score(float score) {
  return Rounded(score, 1e4);
}

Json JsonOf(const Box& box) {
  return {Pixels(box.x0), Pixels(box.y0), Pixels(box.x1), Pixels(box.y1)};
}

Json JsonOf(const Mask& mask) {
  Json runs = Json::array();
  for (auto first = mask.cells.begin(); first != mask.cells.end();) {
    const auto end = std::find_if(first, mask.cells.end(), [&](uint16_t cell) { return cell != *first; });
    runs.push_back(*first);
    runs.push_back(end - first);
    first = end;
  }
  return {{"box", JsonOf(mask.box)}, {"size", {mask.size.width, mask.size.height}}, {"runs", std::move(runs)}};
}

Json JsonOf(const Object& object) {
  Json json{{"box", JsonOf(object.box)},
            {"score", Score(object.score)},
            {"class_id", object.classId},
            {"label", object.label},
            {"stage", object.stage}};
  if (object.corners) {
    for (const Point& corner : *object.corners) json["corners"].push_back({Pixels(corner.x), Pixels(corner.y)});
  }
  if (object.track) json["track"] = *object.track;
  if (object.predicted) json["predicted"] = true;
  if (!object.with.empty()) json["with"] = object.with;
  if (object.owner) json["owner"] = *object.owner;
  if (object.speed) json["speed"] = Rounded(*object.speed, 100);
  for (const Keypoint& point : object.keypoints)
    json["keypoints"].push_back({Pixels(point.x), Pixels(point.y), Score(point.score)});
  AddAttributes(object.attributes, json);
  if (!object.objects.empty()) json["objects"] = MxBase::JsonOf(object.objects);
  return json;
}

}  // namespace

double Rounded(double value, double steps) {
  return std::round(value * steps) / steps;
}

Json JsonOf(const std::vector<Object>& objects) {
  Json json = Json::array();
  for (const Object& object : objects) json.push_back(JsonOf(object));
  return json;
}

void AddAttributes(const Attributes& attributes, Json& json) {
  for (const auto& [stage, classes] : attributes.classes) {
    Json& list = json["classes"][stage] = Json::array();
    for (const ClassScore& one : classes)
      list.push_back({{"class_id", one.classId}, {"label", one.label}, {"score", Score(one.score)}});
  }
  for (const auto& [stage, read] : attributes.texts)
    json["texts"][stage] = {{"text", read.text}, {"score", Score(read.score)}};
  for (const auto& [stage, mask] : attributes.masks) json["masks"][stage] = JsonOf(mask);
  for (const float value : attributes.embedding) json["embedding"].push_back(Rounded(value, 1e5));
}

}  // namespace MxBase
