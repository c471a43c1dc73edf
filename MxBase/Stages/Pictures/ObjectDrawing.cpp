#include "MxBase/Stages/Pictures/ObjectDrawing.h"

#include <fmt/core.h>

#include <algorithm>

namespace MxBase {
namespace {

// Light enough for black text, and far enough apart to tell on video.
constexpr std::array<Rgb, 10> kPalette{{{0, 230, 118},
                                        {255, 196, 0},
                                        {64, 196, 255},
                                        {255, 128, 171},
                                        {255, 145, 64},
                                        {179, 157, 255},
                                        {24, 255, 255},
                                        {198, 255, 0},
                                        {255, 110, 110},
                                        {234, 128, 252}}};
constexpr Rgb kJointColor{255, 255, 255};

// COCO's keypoints are the nose, then left and right of: eye, ear, shoulder, elbow, wrist, hip, knee, ankle.
constexpr size_t kBodyKeypoints = 17;
constexpr std::array<std::pair<int, int>, 16> kBones{{{0, 1},
                                                      {0, 2},
                                                      {1, 3},
                                                      {2, 4},
                                                      {5, 6},
                                                      {5, 7},
                                                      {7, 9},
                                                      {6, 8},
                                                      {8, 10},
                                                      {5, 11},
                                                      {6, 12},
                                                      {11, 12},
                                                      {11, 13},
                                                      {13, 15},
                                                      {12, 14},
                                                      {14, 16}}};

// An object, or one that is nested in another.
struct Figure {
  const Object* object;
  size_t hue;
  const Object* parent;
};

size_t HueOf(const Object& object) {
  return static_cast<uint64_t>(object.track.value_or(object.classId)) % kPalette.size();
}

void Collect(const Figure& figure, std::vector<Figure>& figures) {
  figures.push_back(figure);
  // The first class of two models would otherwise have the same color.
  for (const Object& child : figure.object->objects)
    Collect({&child, (figure.hue + 1 + HueOf(child)) % kPalette.size(), figure.object}, figures);
}

void Tint(const Mask& mask, size_t firstHue, const ObjectStyle& style, Painter& painter) {
  if (style.maskOpacity == 0) return;
  std::array<Rgb, kPalette.size()> colors = kPalette;
  std::ranges::rotate(colors, colors.begin() + firstHue);
  painter.Tint(mask, colors, style.maskOpacity);
}

void PaintKeypoints(const Object& object, const Rgb& color, Painter& painter) {
  const std::vector<Keypoint>& points = object.keypoints;
  const auto isSeen = [](const Keypoint& point) { return point.score >= 0.5F; };
  const bool isBody = points.size() == kBodyKeypoints;
  for (const auto& [from, to] : kBones) {
    if (isBody && isSeen(points[from]) && isSeen(points[to]))
      painter.Path({{points[from].x, points[from].y}, {points[to].x, points[to].y}}, color);
  }
  // Dots of full size would hide a small face.
  const float largestRadius = std::max(object.box.Width(), object.box.Height()) / 30;
  for (const Keypoint& point : points) {
    if (isSeen(point)) painter.Dot({point.x, point.y}, largestRadius, isBody ? kJointColor : color);
  }
}

std::string LabelOf(const Object& object, const ObjectStyle& style) {
  std::string text = style.labels ? " " + object.label : "";
  if (object.track) text += fmt::format(" #{}", *object.track);
  if (style.scores && !object.track) text += fmt::format(" {:.2f}", object.score);
  if (object.speed) text += fmt::format(" {:.0f} km/h", *object.speed * 3.6);
  return text.empty() || object.owner ? "" : text.substr(1);
}

void PaintLabels(const Figure& figure, const Box& box, const ObjectStyle& style, Painter& painter) {
  ObjectStyle brief = style;
  brief.scores = style.scores && !figure.object->track;
  std::vector<std::string> lines = CaptionsOf(figure.object->attributes, brief);
  // What was read says more than that it is text, and a track shows its text once.
  const bool isText = figure.object->label == "text";
  if (isText && figure.parent != nullptr && !figure.parent->attributes.texts.empty()) return;
  std::string label = isText && !lines.empty() ? "" : LabelOf(*figure.object, style);
  if (!label.empty()) lines.insert(lines.begin(), std::move(label));
  // Above a face there is the label of its person.
  figure.parent != nullptr ? painter.LabelsBelow(lines, {box.x0, box.y1}, kPalette[figure.hue])
                           : painter.LabelsAbove(lines, {box.x0, box.y0}, kPalette[figure.hue]);
}

// Those that are in the picture, the worst first.
std::vector<Figure> FiguresOf(const std::vector<Object>& objects, const Box& picture) {
  std::vector<Figure> figures;
  for (auto object = objects.rbegin(); object != objects.rend(); ++object)
    Collect({&*object, HueOf(*object), nullptr}, figures);
  std::erase_if(figures, [&](const Figure& figure) { return Intersection(figure.object->box, picture).Area() == 0; });
  return figures;
}

void PaintOutline(const Object& object, const Rgb& color, Painter& painter) {
  if (!object.corners) return painter.Outline(Intersection(object.box, painter.Bounds()), color);
  const Corners& corners = *object.corners;
  painter.Path({corners[0], corners[1], corners[2], corners[3], corners[0]}, color);
}

}  // namespace

const Rgb& ColorOf(const Object& object) {
  return kPalette[HueOf(object)];
}

void PaintObjects(const std::vector<Object>& objects, const ObjectStyle& style, Painter& painter) {
  const std::vector<Figure> figures = FiguresOf(objects, painter.Bounds());
  for (const Figure& figure : figures) {
    for (const auto& [stage, mask] : figure.object->attributes.masks) Tint(mask, figure.hue, style, painter);
  }
  for (const Figure& figure : figures) {
    PaintOutline(*figure.object, kPalette[figure.hue], painter);
    if (style.keypoints) PaintKeypoints(*figure.object, kPalette[figure.hue], painter);
  }
}

void PaintCaptions(const std::vector<Object>& objects, const ObjectStyle& style, Painter& painter) {
  const std::vector<Figure> figures = FiguresOf(objects, painter.Bounds());
  for (auto figure = figures.rbegin(); figure != figures.rend(); ++figure) {
    const Object& object = *figure->object;
    Box box = Intersection(object.box, painter.Bounds());
    // The corner of the upright box may be far from a turned object.
    if (object.corners && figure->parent == nullptr) {
      const Point top = std::ranges::min(*object.corners, {}, [](Point corner) { return corner.y + corner.x / 4; });
      box = {top.x, top.y, box.x1, box.y1};
    }
    PaintLabels(*figure, box, style, painter);
  }
}

void PaintMask(const Mask& mask, const ObjectStyle& style, Painter& painter) {
  Tint(mask, 0, style, painter);
}

std::vector<std::string> CaptionsOf(const Attributes& attributes, const ObjectStyle& style) {
  std::vector<std::string> captions;
  if (!style.labels) return captions;
  for (const auto& [stage, classes] : attributes.classes) {
    if (classes.empty()) continue;
    captions.push_back(style.scores ? fmt::format("{} {:.2f}", classes[0].label, classes[0].score) : classes[0].label);
  }
  for (const auto& [stage, read] : attributes.texts) {
    if (!read.text.empty()) captions.push_back(read.text);
  }
  return captions;
}

}  // namespace MxBase
