#include <fmt/core.h>

#include "MxBase/Analytics/Tracker.h"
#include "MxBase/Media/PixelSamples.h"
#include "MxBase/Pipeline/Carryover.h"
#include "MxBase/Pipeline/PictureOps.h"
#include "MxBase/Stages/Builtins.h"
#include "MxBase/Stages/Placing.h"

namespace MxBase {
namespace {

void AddColors(const Frame& frame, StageContext& context, std::vector<Sighting>& sightings) {
  if (const Image picture = AlreadyOnHost(frame); !picture.Empty()) {
    for (Sighting& sighting : sightings) sighting.color = ColorCue::Of(picture, frame.toPicture(sighting.box));
    return;
  }
  const ImageDesc& desc = frame.picture.Desc();
  std::vector<ColorCue::Place> places;
  for (const Sighting& sighting : sightings)
    std::ranges::copy(ColorCue::PlacesIn(desc, frame.toPicture(sighting.box)), std::back_inserter(places));
  const std::vector<uint8_t> samples = ReadSamples(frame.picture, places, context.GetStream());
  for (size_t i = 0; i < sightings.size(); ++i) {
    sightings[i].color = ColorCue::OfSamples(
        desc.format, std::span(samples).subspan(i * ColorCue::kSamples).first<ColorCue::kSamples>());
  }
}

class Track final : public Stage {
 public:
  explicit Track(const StageSetup& setup)
      : options_{static_cast<float>(setup.keys.Number("high_score")),
                 static_cast<float>(setup.keys.Number("sure_score")), setup.keys.Number("max_age"),
                 setup.keys.Flag("across_classes")},
        usesColor_(setup.keys.Flag("color")),
        classes_(setup.keys) {}

  Order GetOrder() const override { return Order::PerSource; }

  std::vector<std::string> Describe(FrameShape& shape) override {
    classes_.Check(shape);
    shape.tracked = true;
    return {fmt::format("keeps a hidden object's identity for {} s", options_.maxAge)};
  }

  void Prepare(const RunSetup& setup) override {
    carryovers_ = &setup.carryovers;
    turn_ = setup.carryovers.trackers++;
  }

  void Process(Frame& frame, StageContext& context) override {
    auto& state = context.SourceState<std::optional<State>>();
    if (!state) state.emplace(State{Tracker(options_), frame.size, carryovers_->Of(frame.source).lastTrack});
    // A file that starts over shows another scene. A camera that comes back may not.
    const bool startsOver = frame.afterDiscontinuity && context.GetSource().kind != SourceSpec::Kind::Camera;
    if (std::exchange(state->size, frame.size) != frame.size || startsOver)
      NoteEnded(state->tracker.Clear(), *state, frame);

    std::vector<Sighting> sightings;
    std::vector<Object*> objects;
    for (Object& object : frame.objects) {
      if (!classes_.Has(object)) continue;
      objects.push_back(&object);
      sightings.push_back({.box = object.box,
                           .score = object.score,
                           .label = object.label,
                           .embedding = object.attributes.embedding,
                           .detector = object.stage});
    }
    if (usesColor_ && !frame.picture.Empty()) AddColors(frame, context, sightings);
    NoteEnded(state->tracker.Update(frame.time, frame.interval, sightings, frame.resting), *state, frame);

    for (size_t i = 0; i < objects.size(); ++i) {
      if (!sightings[i].track) continue;
      // Smoothing takes no box further out of the picture than the detector had put it.
      Box& box = objects[i]->box;
      const Box bounds{std::min(box.x0, 0.0F), std::min(box.y0, 0.0F),
                       std::max(box.x1, static_cast<float>(frame.size.width)),
                       std::max(box.y1, static_cast<float>(frame.size.height))};
      if (const Box smoothed = Intersection(sightings[i].box, bounds); smoothed.Area() > 0) box = smoothed;
      objects[i]->track = NumberOf(*sightings[i].track, *state);
      const Object& seen = *objects[i];
      state->lastSeen[*sightings[i].track] = {seen.box, seen.score, seen.classId, seen.label, seen.stage, seen.number};
    }
    FillIn(*state, frame);
    frame.tracked = true;
  }

 private:
  struct State {
    Tracker tracker;
    Size size;
    int64_t lastOfEarlierRuns = 0;
    std::map<int64_t, Object> lastSeen{};
    std::map<std::string, TrackerOutlook> outlooks{};
  };

  void FillIn(State& state, Frame& frame) const {
    for (const auto& [id, box] : state.tracker.Expected(frame.resting)) {
      Object object = state.lastSeen.at(id);
      object.box = Intersection(box, BoxAround(frame.size));
      object.track = NumberOf(id, state);
      object.predicted = true;
      if (object.box.Area() > 0) frame.objects.push_back(std::move(object));
    }
    for (const auto& [detector, outlook] : std::exchange(frame.outlooks, {})) {
      if (!frame.resting.contains(detector)) state.outlooks[detector] = state.tracker.Outlook();
      *outlook = state.outlooks[detector];
    }
  }

  int64_t NumberOf(int64_t id, const State& state) const {
    return state.lastOfEarlierRuns + (id - 1) * carryovers_->trackers + turn_ + 1;
  }

  void NoteEnded(const std::vector<int64_t>& ids, State& state, Frame& frame) const {
    for (const int64_t id : ids) {
      frame.endedTracks.push_back(NumberOf(id, state));
      state.lastSeen.erase(id);
    }
  }

  TrackerOptions options_;
  bool usesColor_;
  ClassChoice classes_;
  const Carryovers* carryovers_ = nullptr;
  int turn_ = 0;
};

}  // namespace

StageType TrackStageType() {
  using enum Param::Type;
  return {
      {"track",
       "Gives objects a `track` number that lasts, and smooths their boxes. It uses weak detections too, so give the "
       "detector a `min_score` of about 0.1.",
       {ClassChoice::Declare("The labels or class ids to track; by default all."),
        Param("high_score", Number, "A detection that scores less starts no track.").Range(0, 1).Default(0.5),
        Param("sure_score", Number, "An object whose detections all score less is confirmed only once it moves.")
            .Range(0, 1)
            .Default(0.75),
        Param("max_age", Number, "Seconds for which a hidden object keeps its number.").Range(0, 3600).Default(3),
        Param("across_classes", Flag, "Lets a track change its class, as between car and truck.").Default(false),
        Param("color", Flag, "Uses an object's colors to know it again.").Default(true)}},
      &Create<Track>};
}

}  // namespace MxBase
