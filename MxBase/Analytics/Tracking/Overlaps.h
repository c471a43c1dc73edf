#pragma once

#include <span>
#include <vector>

#include "MxBase/Analytics/BoxIndex.h"
#include "MxBase/Analytics/Tracking/Sighting.h"

// How the sightings of one frame lie on each other. `index` is of their boxes.
namespace MxBase {

/// People ride, push and sit on things of their own size, so a person is one with something else only in the same box.
bool IsPerson(std::string_view label);

/// Sets `doubleOf`. `surestFirst` are the positions of the sightings that count.
void MarkDoubles(std::span<Sighting> sightings, std::span<const int> surestFirst, BoxIndex& index);

struct Overlap {
  /// The most of its box that it shares with one other of its label, which is high-scoring or at least as sure.
  float share = 0;
  /// Whether a surer one of its label has all but the same box.
  bool repeats = false;
};
Overlap OverlapOf(int position, std::span<const Sighting> sightings, float highScore, BoxIndex& index);

}  // namespace MxBase
