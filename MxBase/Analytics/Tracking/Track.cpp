#include "MxBase/Analytics/Tracking/Track.h"

#include <algorithm>

#include "MxBase/Analytics/Tracking/Backdrop.h"

namespace MxBase {
namespace {

constexpr float kDoubtWeight = 5;
constexpr float kMergedDoubt = 6;
constexpr float kSwelling = 1;
// A turn must explain a box this much better than going on does, as a logarithm.
constexpr float kTurnOdds = 3;
// In sizes a second.
constexpr float kFastestTurn = 4;
constexpr float kLearningRate = 0.025F;
constexpr float kContrastRate = 0.1F;
constexpr float kStandingOut = 0.4F;

constexpr float kUnconfirmedSeconds = 0.2F;
// An object at rest is waited for as long as it had rested, within these multiples of the usual time.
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
  if (misses > 0 && stay.IsSettled() && fit(stay.Place()) > fit(motion.Estimate())) {
    motion.Restart(stay.Place(), 0);
  } else if (hits > 1 && !clue.merged && !cut.Any() && !cutOfBox.Any() && motion.Surprise(sighting.box) > kTurnOdds) {
    const std::optional<BoxMotion> turned = Turned(clue.time);
    if (turned && turned->LogDensity(sighting.box) > motion.LogDensity(sighting.box) + kTurnOdds) motion = *turned;
  }
  if (hits > 0) {
    Box whole;
    std::tie(motion, whole) = Aligned(sighting.box, cutOfBox);
    const bool swollen = clue.merged && whole.Area() > kSwelling * motion.Estimate().Area();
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
    if (scenerySeconds > kScenerySeconds) return true;
    const double wait = std::clamp(stay.Seconds(), kShortestWait * maxAge, kLongestWait * maxAge);
    return unseen - hiddenSeconds > wait || unseen > kLongestWait * maxAge || bareSeconds > kBareSeconds;
  }
  if (unseen > maxAge) return true;
  if (misses == 0) return false;
  if (!id && misses > 1 && unseen > std::max<double>(kUnconfirmedSeconds, lastSeen - born)) return true;
  return static_cast<float>(misses) * ShareGone(motion.Estimate(), motion.Velocity(), picture) >= kGone ||
         (cut.Any() && misses > 1 && unseen > kSecondsAtBorder);
}

std::pair<BoxMotion, Box> Track::Aligned(const Box& box, const Cut& cutOfBox) const {
  std::pair aligned(motion, box);
  if (cut.Any()) aligned.first.Reshape(cut.Complete(motion.Estimate(), box));
  if (cutOfBox.Any()) aligned.second = cutOfBox.Complete(box, motion.Estimate());
  return aligned;
}

std::optional<BoxMotion> Track::Turned(double time) const {
  const float speed = Distance({}, motion.Velocity());
  if (speed > kFastestTurn * SizeOf(lastBox)) return std::nullopt;
  BoxMotion turned = motion;
  turned.Restart(lastBox, speed);
  turned.Predict(static_cast<float>(time - lastFound));
  return turned;
}

bool Track::StandsOut() const {
  return contrast >= kStandingOut;
}

}  // namespace MxBase
