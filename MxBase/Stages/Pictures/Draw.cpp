#include "MxBase/Pipeline/PictureOps.h"
#include "MxBase/Stages/Builtins.h"
#include "MxBase/Stages/Pictures/FrameDrawing.h"

namespace MxBase {
namespace {

class Draw final : public Stage {
 public:
  explicit Draw(const StageSetup& setup)
      : style_{.labels = setup.keys.Flag("labels"),
               .scores = setup.keys.Flag("scores"),
               .keypoints = setup.keys.Flag("keypoints"),
               .maskOpacity = setup.keys.Number("mask_opacity")},
        untracked_(setup.keys.Flag("untracked")),
        trailSeconds_(setup.keys.Number("trails")) {}

  void Bind(const Contents& before, Contract& contract) override {
    hasTrails_ = before.tracked && trailSeconds_ > 0;
    if (hasTrails_) contract.traits.order = Traits::Order::PerSource;
  }

  void Process(Frame& frame, StageContext& context) override {
    Trails* trails = hasTrails_ ? &context.SourceState<Trails>() : nullptr;
    if (trails != nullptr) Extend(*trails, frame);
    if (!HasAnythingToPaint(frame, style_)) return;
    frame.picture = PaintableCopy(frame.picture, plans_, context.GetStream());
    PaintFrame(frame, {style_, untracked_, trails});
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
      {.needsPixels = true, .takesRepeats = true},
      &Create<Draw>};
}

}  // namespace MxBase
