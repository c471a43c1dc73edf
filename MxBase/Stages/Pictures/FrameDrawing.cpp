#include "MxBase/Stages/Pictures/FrameDrawing.h"

#include <fmt/core.h>

#include "MxBase/Pipeline/Results/Remap.h"

namespace MxBase {
namespace {

constexpr Rgb kFigureColor{255, 255, 255};
constexpr Rgb kOccupiedColor{255, 214, 64};
// The names of many zones, such as parking bays, would hide the picture.
constexpr size_t kMostNamedZones = 12;

struct Caption {
  std::string text;
  Point corner;
  Rgb color;
};

Caption PaintLine(const Frame& frame, const std::string& name, Point from, Point to, Painter& painter) {
  painter.Path({from, to}, kFigureColor);
  // An arrow shows which way is in. A mirrored picture has swapped the sides.
  const bool mirrored = frame.toPicture.xx * frame.toPicture.yy < frame.toPicture.xy * frame.toPicture.yx;
  const float scale = painter.TextHeight() / Distance(from, to);
  const Point along{(to.x - from.x) * scale, (to.y - from.y) * scale};
  const auto at = [&](float forward, float in) {
    in = mirrored ? -in : in;
    return Point{(from.x + to.x) / 2 + forward * along.x - in * along.y,
                 (from.y + to.y) / 2 + forward * along.y + in * along.x};
  };
  painter.Path({at(0, 0), at(0, 2), at(0.6F, 1.3F), at(0, 2), at(-0.6F, 1.3F)}, kFigureColor);
  const LineCount& count = frame.lines.at(name);
  const Point top = from.y <= to.y ? from : to;
  return {fmt::format("{}: {} in, {} out", name, count.in, count.out), top, kFigureColor};
}

Caption PaintZone(const Frame& frame, const std::string& name, std::vector<Point> corners, Painter& painter) {
  const int64_t count = frame.zones.at(name).count;
  const Rgb& color = count > 0 ? kOccupiedColor : kFigureColor;
  const Point corner = *std::ranges::min_element(corners, {}, [](Point point) { return point.x + point.y; });
  corners.push_back(corners.front());
  painter.Path(corners, color);
  return {frame.zones.size() <= kMostNamedZones ? fmt::format("{}: {}", name, count) : "", corner, color};
}

std::vector<Object> ShownObjects(const Frame& frame, bool untracked) {
  std::vector<Object> shown;
  for (const Object& object : frame.objects) {
    if (!frame.tracked || object.track || object.owner || untracked) Remap(frame.toPicture, shown.emplace_back(object));
  }
  return shown;
}

std::vector<std::string> CornerCaptions(const Frame& frame, const ObjectStyle& style) {
  std::vector<std::string> captions = CaptionsOf(frame.attributes, style);
  if (frame.zones.size() <= kMostNamedZones) return captions;
  const auto occupied = std::ranges::count_if(frame.zones, [](const auto& zone) { return zone.second.count > 0; });
  captions.push_back(fmt::format("{} of {} occupied", occupied, frame.zones.size()));
  return captions;
}

// Their captions come last, so that no line crosses one.
void PaintFigures(const Frame& frame, Painter& painter) {
  std::vector<Caption> captions;
  for (const auto& outlines : frame.attachments.Get<Outlines>().ofStages) {
    for (Outline outline : *outlines) {
      for (Point& point : outline.points) point = Mapped(frame.toPicture, point);
      captions.push_back(outline.points.size() == 2
                             ? PaintLine(frame, outline.name, outline.points[0], outline.points[1], painter)
                             : PaintZone(frame, outline.name, outline.points, painter));
    }
  }
  for (const auto& [text, corner, color] : captions) {
    if (!text.empty()) painter.LabelsAbove({text}, corner, color);
  }
}

}  // namespace

bool HasAnythingToPaint(const Frame& frame, const ObjectStyle& style) {
  return !frame.objects.empty() || !frame.attachments.Get<Outlines>().ofStages.empty() ||
         !frame.attributes.masks.empty() || !CornerCaptions(frame, style).empty();
}

void PaintFrame(const Frame& frame, const FrameStyle& style) {
  Painter painter(frame.picture);
  for (auto [stage, mask] : frame.attributes.masks) {
    Remap(frame.toPicture, mask);
    PaintMask(mask, style.objects, painter);
  }
  for (const Object& object : frame.objects) {
    if (style.trails == nullptr || !object.track) continue;
    std::vector<Point> path;
    for (const auto& [time, point] : style.trails->at(*object.track)) path.push_back(Mapped(frame.toPicture, point));
    painter.Path(path, ColorOf(object));
  }
  const std::vector<Object> shown = ShownObjects(frame, style.untracked);
  PaintObjects(shown, style.objects, painter);
  PaintFigures(frame, painter);
  painter.LabelsBelow(CornerCaptions(frame, style.objects), {0, 0}, kFigureColor);
  PaintCaptions(shown, style.objects, painter);
}

}  // namespace MxBase
