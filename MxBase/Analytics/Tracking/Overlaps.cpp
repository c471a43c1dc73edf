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

float OverlapOf(int position, std::span<const Sighting> sightings, float highScore, BoxIndex& index) {
  const Sighting& sighting = sightings[position];
  float most = 0;
  for (const int candidate : index.Touching(sighting.box)) {
    const Sighting& other = sightings[candidate];
    const float shared = Intersection(sighting.box, other.box).Area();
    if (shared <= most || candidate == position || other.score < std::min(sighting.score, highScore)) continue;
    if (!other.doubleOf && other.label == sighting.label) most = shared;
  }
  return most / sighting.box.Area();
}

bool IsRepeat(int position, std::span<const Sighting> sightings, std::span<const int> owners, BoxIndex& index) {
  const Sighting& sighting = sightings[position];
  return std::ranges::any_of(index.Touching(sighting.box), [&](int candidate) {
    const Sighting& other = sightings[candidate];
    return (owners[candidate] >= 0 || IsSurer(candidate, position, sightings)) && !other.doubleOf &&
           IntersectionOverUnion(sighting.box, other.box) >= kSameBox && other.label == sighting.label;
  });
}

}  // namespace MxBase
