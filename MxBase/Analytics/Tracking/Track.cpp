#include "MxBase/Analytics/Tracking/Track.h"

#include <algorithm>

#include "MxBase/Analytics/Durations.h"
#include "MxBase/Analytics/Tracking/Backdrop.h"
#include "MxBase/Analytics/Tracking/Overlaps.h"

namespace MxBase {
namespace {

constexpr float kDoubtWeight = 5;
// One box around two tells little of where either is.
constexpr float kMergedDoubt = 6;
// A turn must explain a box this much better than going on does, as a logarithm.
constexpr float kTurnOdds = 3;
// With this much more overlap than motion gives, a box is back at its place of rest.
constexpr float kReturningLead = 0.3F;
// In sizes a second.
constexpr float kFastestTurn = 4;
constexpr float kSettingOff = 1.5F;

constexpr float kLearningRate = 0.025F;
constexpr float kContrastRate = 0.1F;
constexpr float kStandingOut = 0.4F;

constexpr float kUnconfirmedSeconds = 0.2F;
// An object at rest is waited for as long as it had rested, within these multiples of the usual time. A person who
// paused only briefly has more likely gone through a door, and is waited for twice as long as the pause.
constexpr float kShortestWait = 10;
constexpr float kLongestWait = 200;
constexpr float kBareSeconds = 1;
// A signpost can catch the track of someone who passes behind it, and keeps it for this long.
constexpr float kScenerySeconds = 3;
// It has left once the share of it that should be outside, times the looks that missed it, comes to this.
constexpr float kGone = 0.75F;
constexpr float kSecondsAtBorder = 1;

}  // namespace

void Track::Absorb(const Sighting& sighting, const Clue& clue, Size picture) {
  const Cut cutOfBox(sighting.box, picture);
  const auto fit = [&](const Box& box) { return IntersectionOverUnion(sighting.box, box); };
  if (stay.IsSettled() && fit(stay.Place()) > fit(motion.Estimate()) + (misses > 0 ? 0 : kReturningLead)) {
    motion.Restart(stay.Place(), 0);
  } else if (hits > 1 && !clue.merged && !cut.Any() && !cutOfBox.Any() && motion.Surprise(sighting.box) > kTurnOdds) {
    const std::optional<BoxMotion> turned = Turned(clue.time);
    if (turned && turned->LogDensity(sighting.box) > motion.LogDensity(sighting.box) + kTurnOdds) motion = *turned;
  }
  if (hits > 0) {
    Box whole;
    std::tie(motion, whole) = Aligned(sighting.box, cutOfBox);
    const bool swollen = clue.merged && whole.Area() > motion.Estimate().Area();
    motion.Correct(whole, (1 + kDoubtWeight * (1 - sighting.score)) * (swollen ? kMergedDoubt : 1));
  }
  ++hits;
  misses = 0;
  hiddenSeconds = bareSeconds = 0;
  const bool scenery = Backdrop::IsBare(clue.contrast) && (StandsOut() || scenerySeconds > 0);
  scenerySeconds = scenery ? scenerySeconds + clue.time - lastSeen : 0;
  lastFound = lastSeen = clue.time;
  lastBox = sighting.box;
  score = sighting.score;
  cut = cutOfBox;
  detector = sighting.detector;
  vote.Add(sighting.label, sighting.classId, sighting.score);
  stay.Note(clue.time, sighting.box, clue.cut);
  if (!id) evidence.Add(clue);

  const float firstShare = 1 / static_cast<float>(hits);
  if (clue.contrast) contrast = std::lerp(contrast, *clue.contrast, std::max(kContrastRate, firstShare));
  // Where two overlap, each shows some of the other.
  const float share = std::max(kLearningRate, firstShare) * std::max(0.0F, 1 - 3 * clue.overlap);
  if (sighting.color) color ? color->MoveToward(*sighting.color, share) : void(color = sighting.color);
  if (!sighting.embedding.empty() && sighting.embedding.size() != embedding.size())
    embedding.assign(sighting.embedding.begin(), sighting.embedding.end());
  for (size_t i = 0; i < sighting.embedding.size(); ++i) embedding[i] += share * (sighting.embedding[i] - embedding[i]);
}

void Track::Miss(double time, double sinceLook, std::optional<float> contrastOfPlace, bool covered) {
  ++misses;
  if (!id) evidence.AddMiss(time);
  const bool bare = StandsOut() && Backdrop::IsBare(contrastOfPlace);
  bareSeconds = bare ? bareSeconds + sinceLook : 0;
  if (covered || (StandsOut() && contrastOfPlace >= kStandingOut)) hiddenSeconds += sinceLook;
}

bool Track::IsOver(double time, double maxAge, Size picture) const {
  const double unseen = time - lastSeen;
  if (stay.IsSettled()) {
    if (Exceeds(scenerySeconds, kScenerySeconds)) return true;
    const double brief = IsPerson(vote.Leader().label) ? std::max(maxAge, 2 * stay.Seconds()) : INFINITY;
    const double wait = std::max(stay.Seconds(), std::min(brief, kShortestWait * maxAge));
    return Exceeds(unseen - hiddenSeconds, wait) || Exceeds(unseen, kLongestWait * maxAge) ||
           Exceeds(bareSeconds, kBareSeconds);
  }
  if (Exceeds(unseen, maxAge)) return true;
  if (misses == 0) return false;
  if (!id && misses > 1 && Exceeds(unseen, std::max<double>(kUnconfirmedSeconds, lastSeen - born))) return true;
  const float gone = ShareGone(motion.Estimate(), motion.Velocity(), picture);
  return static_cast<float>(misses) * gone >= kGone || (gone > 0 && misses > 1 && Exceeds(unseen, kSecondsAtBorder));
}

std::pair<BoxMotion, Box> Track::Aligned(const Box& box, const Cut& cutOfBox) const {
  std::pair aligned(motion, box);
  if (cut.Any()) aligned.first.Reshape(cut.Complete(motion.Estimate(), box));
  if (cutOfBox.Any()) aligned.second = cutOfBox.Complete(box, motion.Estimate());
  return aligned;
}

float Track::LogDensity(const Box& box, const Cut& cutOfBox) const {
  const auto [aligned, whole] = Aligned(box, cutOfBox);
  // When frames are far apart motion expects little, but a box that lies right on the forecast is no accident.
  const bool coincides = IntersectionOverUnion(aligned.Estimate(), whole) > 0.5F;
  return std::max(aligned.LogDensity(whole), coincides ? -std::log(whole.Area()) : -INFINITY);
}

std::optional<BoxMotion> Track::Turned(double time) const {
  const float speed = Distance({}, motion.Velocity());
  if (speed > kFastestTurn * SizeOf(lastBox)) return std::nullopt;
  BoxMotion turned = motion;
  turned.Restart(lastBox, stay.IsSettled() ? kSettingOff * SizeOf(lastBox) : speed);
  turned.Predict(static_cast<float>(time - lastFound));
  return turned;
}

bool Track::StandsOut() const {
  return contrast >= kStandingOut;
}

}  // namespace MxBase
