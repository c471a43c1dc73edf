#include "MxBase/Analytics/Tracking/Tracker.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "MxBase/Analytics/Durations.h"
#include "MxBase/Analytics/Tracking/CameraMotion.h"
#include "MxBase/Analytics/Tracking/Overlaps.h"

namespace MxBase {
namespace {

// A track asks for a detection before one standard deviation to both sides spans this share of its size.
constexpr float kWidestDoubt = 0.45F;

// Even the cleanest scene is taken to have this many stray boxes in a look.
constexpr float kFewestStrays = 0.02F;
constexpr int kStrayMemory = 100;
// Boxes that score less than this share of the high score confirm nothing, so they are no strays to guard against.
constexpr float kFaint = 0.6F;
constexpr float kWorstFit = -2;

// A vote is safe with this lead in summed scores, and is closed after this time.
constexpr float kSafeLead = 5;
constexpr float kLongestDoubt = 4;
constexpr size_t kMostMistakable = 256;

// How soon after an object at rest was lost, how many of its sizes away and how like it a new track must begin.
constexpr float kDepartureSeconds = 2.5F;
constexpr float kDepartureReach = 5;
constexpr float kDepartureMismatch = 0.2F;

// A box may hold a second object if it covers this much of one that was seen this lately.
constexpr float kMergeSeconds = 0.4F;
constexpr float kMergeCover = 0.5F;

constexpr float kPartOverlap = 0.7F;

std::vector<int> SurestFirst(std::span<const Sighting> sightings) {
  std::vector<int> positions;
  for (int i = 0; i < std::ssize(sightings); ++i) {
    if (const float area = sightings[i].box.Area(); area > 0 && std::isfinite(area)) positions.push_back(i);
  }
  std::ranges::sort(positions, {}, [&](int i) { return std::pair(-sightings[i].score, i); });
  return positions;
}

Look LookOf(const Moment& moment, std::span<Sighting> sightings, std::span<const int> usable, const Backdrop& backdrop,
            float highScore, BoxIndex& boxes) {
  std::vector<Cut> cuts(sightings.size());
  std::vector<float> overlaps(sightings.size());
  std::vector<std::optional<float>> contrasts(sightings.size());
  std::vector<Box> centers(sightings.size(), BoxIndex::kLeftOut);
  for (const int i : usable) {
    if (sightings[i].doubleOf) continue;
    const Box& box = sightings[i].box;
    cuts[i] = Cut(box, moment.picture);
    overlaps[i] = OverlapOf(i, sightings, highScore, boxes);
    contrasts[i] = backdrop.Contrast(box);
    centers[i] = {box.Center().x, box.Center().y, box.Center().x, box.Center().y};
  }
  return {moment.time, sightings, std::move(cuts), std::move(overlaps), std::move(contrasts), BoxIndex(centers)};
}

// Smoothing takes no box further out of the picture than the detector had put it.
Box Smoothed(const Box& box, const BoxMotion& motion, Size picture) {
  const Box whole = BoxAround(picture);
  const Box bounds{std::min(box.x0, 0.0F), std::min(box.y0, 0.0F), std::max(box.x1, whole.x1),
                   std::max(box.y1, whole.y1)};
  const Box smoothed = Intersection(motion.Estimate(), bounds);
  return smoothed.Area() > 0 ? smoothed : box;
}

}  // namespace

struct Tracker::Round {
  Size picture;
  double sinceLook = 0;
  std::vector<int> surestFirst;
  BoxIndex boxes;
  Look look;
  /// For each track its sighting, and for each sighting its track, or -1.
  std::vector<int> matches{};
  std::vector<int> owners{};
  std::vector<bool> merged{};
  int strays = 0;
};

std::vector<int64_t> Tracker::Update(const Moment& moment, std::span<Sighting> sightings, const Resting& resting) {
  Predict(moment.time, resting);
  std::vector<int64_t> ended = Forget(moment);
  const auto rests = [&](const Track& track) { return resting.contains(track.detector); };
  if (sightings.empty() && !resting.empty() && std::ranges::all_of(tracks_, rests)) return ended;

  const std::optional<double> lastLook = std::exchange(lastLook_, moment.time);
  backdrop_.Show(moment.samples, moment.picture);
  std::vector<int> usable = SurestFirst(sightings);
  BoxIndex boxes(sightings, &Sighting::box);
  MarkDoubles(sightings, usable, boxes);
  Look look = LookOf(moment, sightings, usable, backdrop_, options_.highScore, boxes);
  Round round{moment.picture, moment.time - lastLook.value_or(moment.time), std::move(usable), std::move(boxes),
              std::move(look)};

  round.matches = Match(tracks_, round.look, options_.highScore);
  if (FollowCamera(round)) round.matches = Match(tracks_, round.look, options_.highScore);
  FindMergedBoxes(round);
  round.owners.assign(sightings.size(), -1);
  for (int t = 0; t < std::ssize(tracks_); ++t) {
    if (round.matches[t] >= 0) {
      round.owners[round.matches[t]] = t;
      Continue(tracks_[t], round.matches[t], round);
    } else if (!rests(tracks_[t])) {
      Miss(tracks_[t], round);
    }
  }
  StartTracks(round);
  CountVotesOfDoubles(round);
  const int64_t firstId = nextId_;
  for (size_t s = 0; s < sightings.size(); ++s) {
    if (round.owners[s] >= 0) Identify(tracks_[round.owners[s]], sightings[s], moment.picture, !lastLook);
  }
  // A sleeping source has left out looks that would have found nothing new.
  const double looksLeftOut = std::min<double>(round.sinceLook / Pacer::kLongestRest - 1, kStrayMemory);
  for (int i = 1; i <= looksLeftOut; ++i) NoteStrays(0);
  // In the first look all is new.
  if (lastLook) NoteStrays(round.strays - (nextId_ - firstId));
  LearnBackdrop(round.sinceLook);
  return ended;
}

std::vector<Identity> Tracker::Expected(const Resting& resting) const {
  std::vector<Identity> expected;
  for (const Track& track : tracks_) {
    if (track.id && track.misses == 0 && resting.contains(track.detector)) expected.push_back(IdentityOf(track));
  }
  return expected;
}

TrackerOutlook Tracker::Outlook() const {
  constexpr float kStep = 0.025F;
  constexpr int kMostSteps = 12;
  int steps = kMostSteps;
  TrackerOutlook outlook;
  for (const Track& track : tracks_) {
    if (!track.id && track.score < options_.highScore) continue;
    const Box box = track.misses > 0 && track.stay.IsSettled() ? track.stay.Place() : track.motion.Estimate();
    // The outlook is read a few frames later, and a shadow moves with its object.
    const float margin = SizeOf(box);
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

std::vector<Box> Tracker::Astir(double time) const {
  constexpr float kJustLostSeconds = 1;
  std::vector<Box> places;
  for (const Track& track : tracks_) {
    const bool astir = track.misses > 0 ? track.id && !Exceeds(time - track.lastSeen, kJustLostSeconds)
                                        : !track.stay.IsSettled() && (track.id || track.score >= options_.highScore);
    if (astir) places.push_back(track.lastBox);
  }
  return places;
}

std::vector<Box> Tracker::Surprises(std::span<const Sighting> sightings) const {
  constexpr float kSamePlace = 0.5F;
  BoxIndex boxes(sightings, &Sighting::box);
  std::vector<bool> expected(sightings.size());
  std::vector<Box> places;
  for (const Track& track : tracks_) {
    bool found = false;
    for (const int s : boxes.Touching(track.lastBox)) {
      if (IntersectionOverUnion(sightings[s].box, track.lastBox) > kSamePlace) expected[s] = found = true;
    }
    if (!found && track.id && track.misses == 0) places.push_back(track.lastBox);
  }
  for (size_t s = 0; s < sightings.size(); ++s) {
    if (!expected[s] && sightings[s].score >= kFaint * options_.highScore) places.push_back(sightings[s].box);
  }
  return places;
}

std::vector<int64_t> Tracker::Clear() {
  std::vector<int64_t> ended;
  for (const Track& track : tracks_) {
    if (track.id) ended.push_back(*track.id);
  }
  const int64_t nextId = nextId_;
  *this = Tracker(options_);
  nextId_ = nextId;
  return ended;
}

void Tracker::Predict(double time, const Resting& resting) {
  const double seconds = time - std::exchange(lastTime_, time).value_or(time);
  for (Track& track : tracks_) {
    const auto rest = resting.find(track.detector);
    // What the last look saw does not age until the next, and does not move while the picture stands still.
    if (rest != resting.end() && track.misses == 0) track.lastSeen += seconds;
    if (rest == resting.end() || rest->second != Rest::Still) track.motion.Predict(static_cast<float>(seconds));
  }
}

std::vector<int64_t> Tracker::Forget(const Moment& moment) {
  const double maxAge = std::max(options_.maxAge, 2.5 * moment.interval);
  std::vector<int64_t> ended;
  std::erase_if(tracks_, [&](const Track& track) {
    const bool over = track.IsOver(moment.time, maxAge, moment.picture);
    if (over && track.id) ended.push_back(*track.id);
    return over;
  });
  return ended;
}

bool Tracker::FollowCamera(const Round& round) {
  std::vector<Point> offsets;
  for (size_t t = 0; t < tracks_.size(); ++t) {
    const int s = round.matches[t];
    if (s < 0 || !tracks_[t].id || tracks_[t].misses > 0 || round.look.sightings[s].score < options_.highScore)
      continue;
    const auto [motion, box] = tracks_[t].Aligned(round.look.sightings[s].box, round.look.cuts[s]);
    const Point expected = motion.Estimate().Center();
    offsets.push_back({box.Center().x - expected.x, box.Center().y - expected.y});
  }
  const std::optional<Point> shift = CameraShift(offsets);
  if (!shift) return false;
  for (Track& track : tracks_) track.motion.Shift(shift->x, shift->y, static_cast<float>(round.sinceLook));
  return true;
}

void Tracker::FindMergedBoxes(Round& round) const {
  round.merged.resize(round.look.sightings.size());
  for (size_t t = 0; t < tracks_.size(); ++t) {
    const Track& track = tracks_[t];
    if (round.matches[t] >= 0 || !track.id || Exceeds(round.look.time - track.lastSeen, kMergeSeconds)) continue;
    const Box expected = track.motion.Estimate();
    for (const int s : round.boxes.Touching(expected)) {
      if (Intersection(round.look.sightings[s].box, expected).Area() > kMergeCover * expected.Area())
        round.merged[s] = true;
    }
  }
}

void Tracker::Continue(Track& track, int position, Round& round) {
  const Sighting& sighting = round.look.sightings[position];
  Clue clue{round.look.time,
            sighting.box,
            sighting.score,
            round.look.overlaps[position],
            round.look.cuts[position].Any(),
            round.look.contrasts[position]};
  clue.merged = round.merged[position];
  if (!track.id && track.hits > 0) {
    const float strayDensity = std::max(kFewestStrays, straysInLook_) / std::max(1.0F, BoxAround(round.picture).Area());
    clue.fit = std::max(kWorstFit, track.LogDensity(sighting.box, round.look.cuts[position]) - std::log(strayDensity));
  }
  // A weak box within another may be a part of it, whose way has been counted already.
  if (clue.overlap > kPartOverlap && sighting.score < options_.highScore) track.trail.clear();
  track.Absorb(sighting, clue, round.picture);
}

void Tracker::Miss(Track& track, Round& round) const {
  if (!track.stay.IsSettled()) return track.Miss(round.look.time, round.sinceLook, std::nullopt, false);
  const Box& place = track.stay.Place();
  const bool covered = std::ranges::any_of(round.boxes.Touching(place), [&](int s) {
    const Sighting& other = round.look.sightings[s];
    return other.score >= options_.highScore && Intersection(other.box, place).Area() > place.Area() / 2;
  });
  track.Miss(round.look.time, round.sinceLook, backdrop_.Contrast(place), covered);
}

void Tracker::StartTracks(Round& round) {
  for (const int s : round.surestFirst) {
    const Sighting& sighting = round.look.sightings[s];
    if (round.owners[s] >= 0 || sighting.doubleOf) continue;
    // Weak boxes leave room for strong ones.
    if (tracks_.size() >= (sighting.score >= options_.highScore ? kMostTracks : kMostTracks / 2)) break;
    if (IsRepeat(s, round.look.sightings, round.owners, round.boxes)) continue;
    round.strays += sighting.score >= kFaint * options_.highScore ? 1 : 0;
    round.owners[s] = static_cast<int>(tracks_.size());
    Continue(tracks_.emplace_back(sighting, round.look.time, options_.highScore), s, round);
  }
}

void Tracker::CountVotesOfDoubles(const Round& round) {
  for (const Sighting& sighting : round.look.sightings) {
    if (!sighting.doubleOf || round.owners[*sighting.doubleOf] < 0) continue;
    tracks_[round.owners[*sighting.doubleOf]].vote.Add(sighting.label, sighting.classId, sighting.score);
  }
}

void Tracker::Identify(Track& track, Sighting& sighting, Size picture, bool firstLook) {
  // What is in the first frame can have no past to show.
  if (!track.id && (track.evidence.Convinces() || (firstLook && track.evidence.IsPlain()))) track.id = nextId_++;
  const Box box = Smoothed(sighting.box, track.motion, picture);
  if (!track.id) return Extend(track.trail, {track.lastSeen, box});
  if (track.vote.IsContested() && mistakable_.size() < kMostMistakable && !mistakable_.contains(sighting.label))
    mistakable_.emplace(sighting.label);
  if (Reaches(track.lastSeen - track.born, kLongestDoubt)) track.vote.Close();
  if (!track.trail.empty()) NoteDeparture(track);
  sighting.identity = IdentityOf(track);
  sighting.identity->box = box;
  sighting.identity->news.earlier = std::exchange(track.trail, {});
}

// What sets off too briskly for its track to follow begins a new one. The old one is then not waited for.
void Tracker::NoteDeparture(const Track& newcomer) {
  for (Track& track : tracks_) {
    if (track.misses == 0 || !track.stay.IsSettled() || !track.vote.Has(newcomer.vote.Leader().label)) continue;
    const Box& place = track.stay.Place();
    const Box& first = newcomer.trail.front().box;
    const float distance = Distance(first.Center(), place.Center());
    const bool next = newcomer.born > track.lastFound && !Exceeds(newcomer.born - track.lastFound, kDepartureSeconds);
    const bool alike = std::abs(std::log(SizeOf(first) / SizeOf(place))) < kDepartureMismatch;
    if (next && alike && distance < kDepartureReach * SizeOf(place) &&
        Distance(newcomer.lastBox.Center(), place.Center()) > distance + SizeOf(place))
      track.stay = {};
  }
}

Identity Tracker::IdentityOf(const Track& track) const {
  const LabelVote::Candidate& leader = track.vote.Leader();
  const bool inDoubt = track.vote.Lead() < kSafeLead && !Reaches(track.lastSeen - track.born, kLongestDoubt) &&
                       (track.vote.IsContested() || mistakable_.contains(leader.label));
  return {*track.id, track.motion.Estimate(), leader.label, leader.classId, {.labelInDoubt = inDoubt}};
}

// Each new box counts as a stray, and is taken back if it is confirmed.
void Tracker::NoteStrays(int64_t count) {
  looks_ = std::min(looks_ + 1, kStrayMemory);
  straysInLook_ = std::max(0.0F, std::lerp(straysInLook_, static_cast<float>(count), 1 / static_cast<float>(looks_)));
}

void Tracker::LearnBackdrop(double seconds) {
  std::vector<Box> occupied;
  for (const Track& track : tracks_) {
    if (!track.id) continue;
    if (track.misses == 0) occupied.push_back(track.motion.Estimate());
    if (track.misses > 0 && track.stay.IsSettled()) occupied.push_back(track.stay.Place());
  }
  backdrop_.Learn(static_cast<float>(seconds), occupied);
}

}  // namespace MxBase
