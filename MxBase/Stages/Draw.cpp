#include <fmt/core.h>

#include <deque>
#include <map>

#include "MxBase/Media/Painter.h"
#include "MxBase/Pipeline/PictureOps.h"
#include "MxBase/Pipeline/Remap.h"
#include "MxBase/Stages/Builtins.h"
#include "MxBase/Stages/ObjectDrawing.h"

namespace MxBase {
namespace {

constexpr Rgb kFigureColor{255, 255, 255};
constexpr Rgb kOccupiedColor{255, 214, 64};
// The names of many zones, such as parking bays, would hide the picture.
constexpr size_t kMostNamedZones = 12;

using Trails = std::map<int64_t, std::deque<std::pair<double, Point>>>;

Point InPicture(const Frame& frame, Point point) {
  return {static_cast<float>(frame.toPicture.X(point.x, point.y)),
          static_cast<float>(frame.toPicture.Y(point.x, point.y))};
}

void PaintLine(const Frame& frame, const std::string& name, Point from, Point to, Painter& painter) {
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
  painter.Label(fmt::format("{}: {} in, {} out", name, count.in, count.out), top.x, top.y, kFigureColor);
}

void PaintZone(const Frame& frame, const std::string& name, std::vector<Point> corners, Painter& painter) {
  const int64_t count = frame.zones.at(name).count;
  const Rgb& color = count > 0 ? kOccupiedColor : kFigureColor;
  const Point corner = *std::ranges::min_element(corners, {}, [](Point point) { return point.x + point.y; });
  corners.push_back(corners.front());
  painter.Path(corners, color);
  if (frame.zones.size() <= kMostNamedZones)
    painter.Label(fmt::format("{}: {}", name, count), corner.x, corner.y, color);
}

class Draw final : public Stage {
 public:
  explicit Draw(const StageSetup& setup)
      : style_{.labels = setup.keys.Flag("labels"),
               .scores = setup.keys.Flag("scores"),
               .keypoints = setup.keys.Flag("keypoints"),
               .maskOpacity = setup.keys.Number("mask_opacity")},
        untracked_(setup.keys.Flag("untracked")),
        trailSeconds_(setup.keys.Number("trails")) {}

  Order GetOrder() const override { return hasTrails_ ? Order::PerSource : Order::Any; }

  std::vector<std::string> Describe(FrameShape& shape) override {
    hasTrails_ = shape.tracked && trailSeconds_ > 0;
    return {};
  }

  void Process(Frame& frame, StageContext& context) override {
    Trails* trails = hasTrails_ ? &context.SourceState<Trails>() : nullptr;
    if (trails != nullptr) Extend(*trails, frame);
    const std::vector<std::string> captions = CornerCaptions(frame);
    if (frame.objects.empty() && frame.outlines.empty() && frame.attributes.masks.empty() && captions.empty()) return;
    frame.picture = PaintableCopy(frame.picture, plans_, context.GetStream());
    Painter painter(frame.picture);
    for (auto [stage, mask] : frame.attributes.masks) {
      Remap(frame.toPicture, mask);
      PaintMask(mask, style_, painter);
    }
    for (const Object& object : frame.objects) {
      if (trails == nullptr || !object.track) continue;
      std::vector<Point> path;
      for (const auto& [time, point] : (*trails)[*object.track]) path.push_back(InPicture(frame, point));
      painter.Path(path, ColorOf(object));
    }
    PaintObjects(ShownObjects(frame), style_, painter);
    PaintFigures(frame, painter);
    painter.LabelsBelow(captions, {0, 0}, kFigureColor);
  }

 private:
  void Extend(Trails& trails, const Frame& frame) const {
    constexpr size_t kMostPoints = 256;
    for (const int64_t track : frame.endedTracks) trails.erase(track);
    for (const Object& object : frame.objects) {
      if (!object.track) continue;
      auto& trail = trails[*object.track];
      trail.emplace_back(frame.time, Point{object.box.Center().x, object.box.y1});
      while (frame.time - trail.front().first > trailSeconds_ || trail.size() > kMostPoints) trail.pop_front();
    }
  }

  std::vector<Object> ShownObjects(const Frame& frame) const {
    std::vector<Object> shown;
    for (const Object& object : frame.objects) {
      if (!frame.tracked || object.track || object.owner || untracked_)
        Remap(frame.toPicture, shown.emplace_back(object));
    }
    return shown;
  }

  std::vector<std::string> CornerCaptions(const Frame& frame) const {
    std::vector<std::string> captions = CaptionsOf(frame.attributes, style_);
    if (frame.zones.size() <= kMostNamedZones) return captions;
    const auto occupied = std::ranges::count_if(frame.zones, [](const auto& zone) { return zone.second.count > 0; });
    captions.push_back(fmt::format("{} of {} occupied", occupied, frame.zones.size()));
    return captions;
  }

  static void PaintFigures(const Frame& frame, Painter& painter) {
    for (const auto& outlines : frame.outlines) {
      for (Outline outline : *outlines) {
        for (Point& point : outline.points) point = InPicture(frame, point);
        outline.points.size() == 2 ? PaintLine(frame, outline.name, outline.points[0], outline.points[1], painter)
                                   : PaintZone(frame, outline.name, outline.points, painter);
      }
    }
  }

  ObjectStyle style_;
  bool untracked_;
  double trailSeconds_;
  bool hasTrails_ = false;
  PlanCache plans_;
};

}  // namespace

StageType DrawStageType() {
  using enum Param::Type;
  return {
      {"draw",
       "Draws what models found, the trails, and the lines and zones with their counts, onto a copy of the picture.",
       {Param("labels", Flag, "Whether to show labels, best classes and texts.").Default(true),
        Param("scores", Flag, "Whether to show the score of an object that has no track.").Default(true),
        Param("keypoints", Flag, "Whether to show those that score 0.5 or more; 17 make a skeleton.").Default(true),
        Param("mask_opacity", Number, "How strongly masks are colored.").Range(0, 1).Default(0.45),
        Param("untracked", Flag, "After `track`: whether to show the objects that have no track.").Default(false),
        Param("trails", Number, "Seconds of each track's path to show.").Range(0, 60).Default(2)}},
      &Create<Draw>};
}

}  // namespace MxBase
