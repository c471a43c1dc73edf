#include "MxBase/Analytics/Tracking/Overlaps.h"

#include <algorithm>
#include <utility>

namespace MxBase {
namespace {

constexpr float kOneObject = 0.7F;
constexpr float kSameBox = 0.9F;

bool IsSurer(int a, int b, std::span<const Sighting> sightings) {
  return std::pair(sightings[a].score, b) > std::pair(sightings[b].score, a);
}

}  // namespace

bool IsPerson(std::string_view label) {
  return label == "person" || label == "pedestrian" || label == "people" || label == "rider";
}

void MarkDoubles(std::span<Sighting> sightings, std::span<const int> surestFirst, BoxIndex& index) {
  if (std::ranges::all_of(sightings, [&](const Sighting& each) { return each.label == sightings[0].label; })) return;
  for (const int position : surestFirst) {
    Sighting& sighting = sightings[position];
    float best = 0;
    for (const int candidate : index.Touching(sighting.box)) {
      const Sighting& other = sightings[candidate];
      const float fit = IntersectionOverUnion(sighting.box, other.box);
      if (fit <= best || other.doubleOf || !IsSurer(candidate, position, sightings)) continue;
      if (other.label == sighting.label || other.detector != sighting.detector) continue;
      if (fit < (IsPerson(sighting.label) == IsPerson(other.label) ? kOneObject : kSameBox)) continue;
      best = fit;
      sighting.doubleOf = candidate;
    }
  }
}

Overlap OverlapOf(int position, std::span<const Sighting> sightings, float highScore, BoxIndex& index) {
  const Sighting& sighting = sightings[position];
  Overlap overlap;
  for (const int candidate : index.Touching(sighting.box)) {
    const Sighting& other = sightings[candidate];
    if (candidate == position || other.score < std::min(sighting.score, highScore)) continue;
    if (other.doubleOf || other.label != sighting.label) continue;
    overlap.share = std::max(overlap.share, Intersection(sighting.box, other.box).Area() / sighting.box.Area());
    overlap.repeats |=
        IsSurer(candidate, position, sightings) && IntersectionOverUnion(sighting.box, other.box) >= kSameBox;
  }
  return overlap;
}

}  // namespace MxBase
