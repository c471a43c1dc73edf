#include "MxBase/Analytics/Tracker.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "MxBase/Analytics/Assignment.h"

namespace MxBase {
namespace {

// What speaks for and against a detection continuing a track. They pair up if the sum is above 0. The weights were
// searched for on the footage that docs/performance.md names, and then rounded.
constexpr float kBase = 0.5F;
constexpr float kOverlapWeight = 0.65F;
constexpr float kSurpriseWeight = 0.15F;
constexpr float kVaguenessWeight = 0.06F;
constexpr float kHeightWeight = 1;
constexpr float kWidthWeight = 0.6F;
constexpr float kScoreWeight = 0.25F;
constexpr float kScoreChangeWeight = 0.15F;
constexpr float kMissedPenalty = 0.07F;
constexpr float kUnconfirmedPenalty = 0.2F;
constexpr float kWeakPenalty = 0.45F;
constexpr float kColorWeight = 1.5F;
constexpr float kColorTolerance = 30;
constexpr float kEmbeddingWeight = 1;
constexpr float kEmbeddingTolerance = 0.5F;

constexpr float kMostSurprise = 25;

constexpr float kDoubtWeight = 5;
constexpr float kLearningRate = 0.025F;
// What a detector is never sure of, such as a signpost that it takes for a person, must move by this many times its
// size to be confirmed.
constexpr float kProvingDistance = 0.4F;
constexpr int kProvingHits = 3;
// Such a thing can also catch the track of someone who passes behind it, and keeps it for this long.
constexpr double kStaySeconds = 15;

constexpr float kUnconfirmedSeconds = 0.2F;
// A track asks for a detection before one standard deviation to both sides spans this share of its size.
constexpr float kWidestDoubt = 0.45F;
constexpr float kCameraCaution = 1.2F;

float Cosine(std::span<const float> a, std::span<const float> b) {
  const auto dot = [](std::span<const float> x, std::span<const float> y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0F);
  };
  const float length = std::sqrt(dot(a, a) * dot(b, b));
  return length > 0 ? dot(a, b) / length : 0;
}

// The middle value, shrunk toward 0 unless the values agree on it.
float Consensus(std::vector<float>& values) {
  const auto median = [&] {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
  };
  const float center = median();
  for (float& value : values) value = std::abs(value - center);
  const float spread = kCameraCaution * median();
  return center == 0 ? 0 : center * center * center / (center * center + spread * spread);
}

// How much of its box a sighting shares with another that is at least as sure.
float OverlapOf(const Sighting& sighting, std::span<const Sighting> all, float leastScore, bool anyClass) {
  float overlap = 0;
  for (const Sighting& other : all) {
    const float shared = Intersection(sighting.box, other.box).Area();
    if (shared > overlap && &other != &sighting && other.score >= leastScore &&
        (anyClass || other.label == sighting.label))
      overlap = shared;
  }
  return overlap / sighting.box.Area();
}

}  // namespace

std::vector<int64_t> Tracker::Update(double time, double interval, std::span<Sighting> sightings,
                                     const Resting& resting) {
  const auto seconds = static_cast<float>(time - std::exchange(lastTime_, time).value_or(time));
  for (Track& track : tracks_) {
    const auto rest = resting.find(track.detector);
    // What the last look saw does not age until the next, and does not move while the picture stands still.
    if (rest != resting.end() && track.misses == 0) track.lastSeen += seconds;
    if (rest == resting.end() || rest->second != Rest::Still) track.motion.Predict(seconds);
  }
  std::vector<int64_t> ended = Forget(time, std::max(options_.maxAge, 2.5 * interval));
  if (sightings.empty() && !resting.empty() &&
      std::ranges::all_of(tracks_, [&](const Track& track) { return resting.contains(track.detector); })) {
    return ended;
  }
  const auto sinceLook = static_cast<float>(time - std::exchange(lastLook_, time));
  std::vector<int> matches = Match(sightings);
  if (FollowCamera(sightings, matches, sinceLook)) matches = Match(sightings);

  std::vector<float> overlaps;
  overlaps.reserve(sightings.size());
  for (const Sighting& sighting : sightings)
    overlaps.push_back(
        OverlapOf(sighting, sightings, std::min(sighting.score, options_.highScore), options_.acrossClasses));
  for (Track& track : tracks_) track.misses += resting.contains(track.detector) ? 0 : 1;
  for (size_t i = 0; i < sightings.size(); ++i) {
    Sighting& sighting = sightings[i];
    if (matches[i] >= 0) {
      Track& track = tracks_[matches[i]];
      track.motion.Correct(sighting.box, 1 + kDoubtWeight * (1 - sighting.score));
      Absorb(track, sighting, overlaps[i], time);
    } else if (sighting.score >= options_.highScore && sighting.box.Area() > 0 && tracks_.size() < kMostTracks) {
      Absorb(tracks_.emplace_back(Track{BoxMotion(sighting.box)}), sighting, overlaps[i], time);
    }
  }
  return ended;
}

std::vector<std::pair<int64_t, Box>> Tracker::Expected(const Resting& resting) const {
  std::vector<std::pair<int64_t, Box>> expected;
  for (const Track& track : tracks_) {
    if (track.id && track.misses == 0 && resting.contains(track.detector))
      expected.emplace_back(*track.id, track.motion.Estimate());
  }
  return expected;
}

TrackerOutlook Tracker::Outlook() const {
  constexpr float kStep = 0.025F;
  constexpr int kMostSteps = 12;
  int steps = kMostSteps;
  TrackerOutlook outlook;
  for (const Track& track : tracks_) {
    const Box box = track.motion.Estimate();
    // The outlook is read a few frames later, and a shadow moves with its object.
    const float margin = std::sqrt(box.Area());
    outlook.places.push_back({box.x0 - margin, box.y0 - margin, box.x1 + margin, box.y1 + margin});
    if (track.misses > 0) continue;
    BoxMotion motion = track.motion;
    for (int step = 0; step < steps; ++step, motion.Predict(kStep)) {
      if (motion.Reach(1).Width() > kWidestDoubt * margin) steps = step;
    }
  }
  outlook.seconds = static_cast<double>(kStep) * steps;
  return outlook;
}

std::vector<int64_t> Tracker::Forget(double time, double maxAge) {
  std::vector<int64_t> ended;
  std::erase_if(tracks_, [&](const Track& track) {
    const double unseen = time - track.lastSeen;
    const bool over =
        unseen > maxAge || track.stay.wasWeak || (!track.id && track.misses > 0 && unseen > kUnconfirmedSeconds);
    if (over && track.id) ended.push_back(*track.id);
    return over;
  });
  return ended;
}

std::vector<int64_t> Tracker::Clear() {
  lastTime_.reset();
  return Forget(INFINITY, 0);
}

// For each sighting, its track or -1.
std::vector<int> Tracker::Match(std::span<const Sighting> sightings) const {
  std::vector<std::vector<Bid>> bids(sightings.size());
  for (int t = 0; t < std::ssize(tracks_); ++t) {
    const Track& track = tracks_[t];
    const Box expected = track.motion.Estimate();
    const float handicap = kVaguenessWeight * track.motion.Vagueness() + (track.misses > 0 ? kMissedPenalty : 0) +
                           (track.id ? 0 : kUnconfirmedPenalty);
    const Box reach = track.motion.Reach(kMostSurprise);
    for (size_t s = 0; s < sightings.size(); ++s) {
      const Sighting& sighting = sightings[s];
      const auto [x, y] = sighting.box.Center();
      if (x < reach.x0 || x > reach.x1 || y < reach.y0 || y > reach.y1) continue;
      if (sighting.label != track.label && !options_.acrossClasses) continue;
      if (!(sighting.box.Area() > 0)) continue;
      if (const float gain = Affinity(track, expected, sighting) - handicap; gain > 0) bids[s].push_back({t, gain});
    }
  }
  return Assign(bids, static_cast<int>(tracks_.size()));
}

float Tracker::Affinity(const Track& track, const Box& expected, const Sighting& sighting) const {
  const Box& box = sighting.box;
  const auto mismatch = [](float a, float b) { return std::abs(a - b) / std::max(a, b); };
  float gain = kBase + kOverlapWeight * IntersectionOverUnion(expected, box) -
               kSurpriseWeight * std::sqrt(track.motion.Surprise(box)) -
               kHeightWeight * mismatch(box.Height(), expected.Height()) -
               kWidthWeight * mismatch(box.Width(), expected.Width()) + kScoreWeight * sighting.score -
               kScoreChangeWeight * std::abs(sighting.score - track.score);
  if (sighting.score < options_.highScore) gain -= kWeakPenalty;
  if (sighting.color && track.color)
    gain += kColorWeight * std::max(-1.0F, 1 - track.color->DistanceTo(*sighting.color) / kColorTolerance);
  if (!sighting.embedding.empty() && sighting.embedding.size() == track.embedding.size()) {
    gain += kEmbeddingWeight * (Cosine(sighting.embedding, track.embedding) - kEmbeddingTolerance);
  }
  return gain;
}

// If most objects are off by the same amount, it is the camera that has moved.
bool Tracker::FollowCamera(std::span<const Sighting> sightings, const std::vector<int>& matches, float seconds) {
  constexpr size_t kFewestWitnesses = 3;
  std::vector<float> xs;
  std::vector<float> ys;
  for (size_t i = 0; i < sightings.size(); ++i) {
    if (matches[i] < 0 || tracks_[matches[i]].misses > 0 || sightings[i].score < options_.highScore) continue;
    const Box expected = tracks_[matches[i]].motion.Estimate();
    xs.push_back((sightings[i].box.x0 + sightings[i].box.x1 - expected.x0 - expected.x1) / 2);
    ys.push_back((sightings[i].box.y0 + sightings[i].box.y1 - expected.y0 - expected.y1) / 2);
  }
  if (xs.size() < kFewestWitnesses) return false;
  const float x = Consensus(xs);
  const float y = Consensus(ys);
  if (std::abs(x) + std::abs(y) < 0.5F) return false;
  for (Track& track : tracks_) track.motion.Shift(x, y, seconds);
  return true;
}

void Tracker::NoteStay(Stay& stay, const Sighting& sighting, double time) const {
  const Point center = sighting.box.Center();
  if (stay.hits == 0 || Distance(center, stay.place) > kProvingDistance * std::sqrt(sighting.box.Area()))
    stay = {center, time};
  stay.scores += sighting.score;
  ++stay.hits;
  if (time - stay.since < kStaySeconds) return;
  stay = {.wasWeak = stay.scores / static_cast<double>(stay.hits) < std::min(options_.highScore, options_.sureScore)};
}

void Tracker::Absorb(Track& track, Sighting& sighting, float overlap, double time) {
  track.label = sighting.label;
  track.detector = sighting.detector;
  track.score = sighting.score;
  track.lastSeen = time;
  track.misses = 0;
  ++track.hits;
  NoteStay(track.stay, sighting, time);

  const Point center = sighting.box.Center();
  // A box that meets another may be dragged along by it.
  if (overlap > 0 || track.hits == 1) {
    track.origin = center;
    track.hitsAlone = 0;
  }
  const bool moved = ++track.hitsAlone >= kProvingHits &&
                     Distance(center, track.origin) > kProvingDistance * std::sqrt(sighting.box.Area());
  if (!track.id && (sighting.score >= options_.sureScore || moved)) track.id = nextId_++;

  // Where two overlap, each shows some of the other.
  const float share = std::max(kLearningRate, 1 / static_cast<float>(track.hits)) * std::max(0.0F, 1 - 3 * overlap);
  if (sighting.color)
    track.color ? track.color->MoveToward(*sighting.color, share) : void(track.color = sighting.color);
  if (!sighting.embedding.empty() && sighting.embedding.size() != track.embedding.size())
    track.embedding.assign(sighting.embedding.begin(), sighting.embedding.end());
  for (size_t i = 0; i < sighting.embedding.size(); ++i)
    track.embedding[i] += share * (sighting.embedding[i] - track.embedding[i]);

  sighting.track = track.id;
  if (track.id) sighting.box = track.motion.Estimate();
}

}  // namespace MxBase
