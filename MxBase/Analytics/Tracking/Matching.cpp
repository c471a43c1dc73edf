#include "MxBase/Analytics/Tracking/Matching.h"

#include <algorithm>
#include <numeric>

#include "MxBase/Analytics/Assignment.h"
#include "MxBase/Analytics/Durations.h"
#include "MxBase/Analytics/Tracking/Backdrop.h"
#include "MxBase/Analytics/Tracking/Overlaps.h"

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
constexpr float kWeakPenalty = 0.65F;
// The whole of that is due this share of the high score below it.
constexpr float kWeakRamp = 0.6F;
constexpr float kLabelPenalty = 0.15F;
constexpr float kBackdropPenalty = 0.5F;
constexpr float kColorWeight = 1.5F;
constexpr float kColorTolerance = 30;
constexpr float kEmbeddingWeight = 1;
constexpr float kEmbeddingTolerance = 0.5F;

constexpr float kMostSurprise = 25;
// At the place of a stay a box must overlap this well, and pays this in place of its surprise.
constexpr float kStayOverlap = 0.5F;
constexpr float kStaySurprise = 0.25F;

// A turn is looked for within this time and surprise, and in a box with this share of the high score.
constexpr float kTurningSeconds = 1;
constexpr float kTurningSurprise = 4;
constexpr float kTurningScore = 0.4F;

constexpr float kRecoloredOverlap = 0.75F;

// A second sighting may lie this many of the box's lengths from the first, for each second between them and at most.
constexpr float kFastestLeap = 12;
constexpr float kLongestLeap = 4;
constexpr float kLeapMismatch = 0.3F;
// Less than any pairing that motion supports is worth.
constexpr float kLeapGain = 0.01F;

float Cosine(std::span<const float> a, std::span<const float> b) {
  const auto dot = [](std::span<const float> x, std::span<const float> y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0F);
  };
  const float length = std::sqrt(dot(a, a) * dot(b, b));
  return length > 0 ? dot(a, b) / length : 0;
}

float MismatchOfSizes(const Box& a, const Box& b) {
  const auto mismatch = [](float x, float y) { return std::abs(x - y) / std::max(x, y); };
  return kHeightWeight * mismatch(a.Height(), b.Height()) + kWidthWeight * mismatch(a.Width(), b.Width());
}

float GainOfFit(const BoxMotion& motion, const Box& box) {
  const Box expected = motion.Estimate();
  const float surprise = motion.Surprise(box);
  if (surprise > 2 * kMostSurprise) return -INFINITY;
  return kBase + kOverlapWeight * IntersectionOverUnion(expected, box) - kSurpriseWeight * std::sqrt(surprise) -
         MismatchOfSizes(box, expected);
}

float Likeness(const Track& track, const Sighting& sighting) {
  float likeness = 0;
  if (sighting.color && track.color)
    likeness += kColorWeight * std::max(-1.0F, 1 - track.color->DistanceTo(*sighting.color) / kColorTolerance);
  if (!sighting.embedding.empty() && sighting.embedding.size() == track.embedding.size())
    likeness += kEmbeddingWeight * (Cosine(sighting.embedding, track.embedding) - kEmbeddingTolerance);
  return likeness;
}

Box Around(Point center, float reach) {
  return {center.x - reach, center.y - reach, center.x + reach, center.y + reach};
}

float LengthOf(const Box& box) {
  return std::max(box.Width(), box.Height());
}

class Matcher {
 public:
  Matcher(std::span<const Track> tracks, Look& look, float highScore)
      : tracks_(tracks),
        look_(look),
        highScore_(highScore),
        matches_(tracks.size(), -1),
        taken_(look.sightings.size()) {}

  // Those that have something to show choose first. The others share what is left, weak boxes too.
  std::vector<int> Run() && {
    Auction([&](const Track& track, std::vector<Bid>& bids) {
      if (track.id || track.stay.IsSettled() || track.score >= highScore_) BidAsEstablished(track, bids);
    });
    Auction([&](const Track& track, std::vector<Bid>& bids) {
      if (track.id && track.misses == 0) BidAsRecolored(track, bids);
      track.id&& track.hits > 1 ? BidAsTurned(track, bids) : BidAsNewcomer(track, bids);
    });
    return std::move(matches_);
  }

 private:
  template <typename Bidder>
  void Auction(const Bidder& bidder) {
    std::vector<std::vector<Bid>> bids(tracks_.size());
    for (size_t t = 0; t < tracks_.size(); ++t) {
      if (matches_[t] < 0) bidder(tracks_[t], bids[t]);
    }
    const std::vector<int> won = Assign(std::move(bids), static_cast<int>(look_.sightings.size()));
    for (size_t t = 0; t < tracks_.size(); ++t) {
      if (won[t] >= 0) taken_[matches_[t] = won[t]] = true;
    }
  }

  /// Bids on the free sightings whose centers lie in a region.
  template <typename Gain>
  void BidWithin(const Box& region, std::vector<Bid>& bids, const Gain& gainOf) {
    for (const int s : look_.centers.Touching(region)) {
      if (taken_[s]) continue;
      if (const float gain = gainOf(s); gain > 0) bids.push_back({s, gain});
    }
  }

  void BidAsEstablished(const Track& track, std::vector<Bid>& bids) {
    const bool settled = track.stay.IsSettled();
    const float handicap = (track.misses > 0 ? kMissedPenalty : 0) + (track.id || settled ? 0 : kUnconfirmedPenalty);
    const float vagueness = kVaguenessWeight * track.motion.Vagueness();
    const auto gainOf = [&](int s, float forPlace) {
      return forPlace + GainOfLooks(track, s) - handicap - kWeakPenalty * Weakness(s);
    };
    // Who has long been out of sight could be anywhere by its motion, so it is looked for only where it rested.
    constexpr float kRoamingSeconds = 3;
    if (!settled || !Exceeds(look_.time - track.lastSeen, kRoamingSeconds))
      BidWithin(RegionOf(track), bids, [&](int s) { return gainOf(s, GainOfMotion(track, s) - vagueness); });
    if (!settled) return;
    const Box& place = track.stay.Place();
    BidWithin(place, bids, [&](int s) { return gainOf(s, GainOfStay(track, s)); });
  }

  // Someone who turns back is not where motion has them, and someone who sits down also changes in shape and score.
  void BidAsTurned(const Track& track, std::vector<Bid>& bids) {
    if (Exceeds(look_.time - track.lastSeen, kTurningSeconds)) return;
    const std::optional<BoxMotion> turned = track.Turned(look_.time);
    if (!turned) return;
    BidWithin(turned->Reach(kTurningSurprise), bids, [&](int s) {
      const Sighting& sighting = look_.sightings[s];
      // A weak box that touches another is mostly a part of it.
      const bool doubtful = sighting.score < highScore_ * (look_.overlaps[s] > 0 ? 1 : kTurningScore);
      if (doubtful || !MayRelabel(track, s, track.lastBox, sighting.box)) return 0.0F;
      return GainOfFit(*turned, sighting.box) - kVaguenessWeight * turned->Vagueness() + GainOfLooks(track, s);
    });
  }

  // When a light comes on, the box stays where it is.
  void BidAsRecolored(const Track& track, std::vector<Bid>& bids) {
    const Box expected = track.motion.Estimate();
    BidWithin(expected, bids, [&](int s) {
      const Sighting& sighting = look_.sightings[s];
      const bool same =
          sighting.score >= highScore_ && IntersectionOverUnion(expected, sighting.box) > kRecoloredOverlap;
      return same ? GainOfMotion(track, s) : 0;
    });
  }

  void BidAsNewcomer(const Track& track, std::vector<Bid>& bids) {
    if (track.stay.IsSettled()) return;
    const float vagueness = kVaguenessWeight * track.motion.Vagueness();
    BidWithin(RegionOf(track), bids, [&](int s) { return GainOfMotion(track, s) - vagueness + GainOfLooks(track, s); });
    if (track.hits > 1) return;
    const Box last = track.motion.Estimate();
    const float lengths = std::min(kLongestLeap, kFastestLeap * static_cast<float>(look_.time - track.lastSeen));
    BidWithin(Around(last.Center(), (track.cut.Any() ? 2.0F : 1.0F) * lengths * LengthOf(last)), bids,
              [&](int s) { return GainOfLeap(track, s, lengths); });
  }

  // From 0 at the high score to 1 well below it.
  float Weakness(int s) const {
    const float lack = highScore_ - look_.sightings[s].score;
    return lack > 0 ? std::min(1.0F, lack / (kWeakRamp * highScore_)) : 0;
  }

  static Box RegionOf(const Track& track) {
    const Box reach = track.motion.Reach(kMostSurprise);
    // The center of a box that the border cuts is not its object's.
    const float slack = LengthOf(track.motion.Estimate()) / 2;
    return {reach.x0 - slack, reach.y0 - slack, reach.x1 + slack, reach.y1 + slack};
  }

  float GainOfMotion(const Track& track, int s) const {
    const auto [motion, box] = track.Aligned(look_.sightings[s].box, look_.cuts[s]);
    return MayRelabel(track, s, motion.Estimate(), box) ? GainOfFit(motion, box) : -INFINITY;
  }

  float GainOfStay(const Track& track, int s) const {
    const Box& place = track.stay.Place();
    const Box& box = look_.sightings[s].box;
    const float overlap = IntersectionOverUnion(place, box);
    if (overlap < kStayOverlap || !MayRelabel(track, s, place, box)) return -INFINITY;
    return kBase + kOverlapWeight * overlap - kStaySurprise - MismatchOfSizes(box, place);
  }

  // Nothing tells how fast a new object is, so a box like it anywhere within reach is worth a try. Only a third box in
  // line with the two can confirm it.
  float GainOfLeap(const Track& track, int s, float lengths) const {
    const Sighting& sighting = look_.sightings[s];
    const auto [motion, box] = track.Aligned(sighting.box, look_.cuts[s]);
    const Box last = motion.Estimate();
    if (!MayRelabel(track, s, box, box) || Likeness(track, sighting) < 0) return 0;
    return kLeapGain * std::min(1 - MismatchOfSizes(box, last) / kLeapMismatch,
                                1 - Distance(box.Center(), last.Center()) / (lengths * LengthOf(box)));
  }

  float GainOfLooks(const Track& track, int s) const {
    const Sighting& sighting = look_.sightings[s];
    const bool scenery = sighting.score < highScore_ && track.StandsOut() && Backdrop::IsBare(look_.contrasts[s]);
    return kScoreWeight * sighting.score - kScoreChangeWeight * std::abs(sighting.score - track.score) +
           Likeness(track, sighting) - (track.vote.Has(sighting.label) ? 0 : kLabelPenalty) -
           (scenery ? kBackdropPenalty : 0);
  }

  bool MayRelabel(const Track& track, int s, const Box& expected, const Box& box) const {
    const Sighting& sighting = look_.sightings[s];
    const std::string& label = track.vote.Leader().label;
    if (sighting.label == label) return true;
    if (sighting.detector != track.detector) return false;
    return IsPerson(label) == IsPerson(sighting.label) ? true : IntersectionOverUnion(expected, box) > 0.9F;
  }

  std::span<const Track> tracks_;
  Look& look_;
  float highScore_;
  std::vector<int> matches_;
  std::vector<bool> taken_;
};

}  // namespace

std::vector<int> Match(std::span<const Track> tracks, Look& look, float highScore) {
  return Matcher(tracks, look, highScore).Run();
}

}  // namespace MxBase
