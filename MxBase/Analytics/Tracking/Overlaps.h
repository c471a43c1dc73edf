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

/// The most of its box that a sighting shares with one other of its label, which is high-scoring or at least as sure.
float OverlapOf(int position, std::span<const Sighting> sightings, float highScore, BoxIndex& index);

/// Whether another of its label has all but the same box, and is surer or has an owner other than -1.
bool IsRepeat(int position, std::span<const Sighting> sightings, std::span<const int> owners, BoxIndex& index);

}  // namespace MxBase
