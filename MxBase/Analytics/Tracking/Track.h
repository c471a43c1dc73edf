#pragma once

#include "MxBase/Analytics/Tracking/Border.h"
#include "MxBase/Analytics/Tracking/BoxMotion.h"
#include "MxBase/Analytics/Tracking/Evidence.h"
#include "MxBase/Analytics/Tracking/LabelVote.h"
#include "MxBase/Analytics/Tracking/Sighting.h"
#include "MxBase/Analytics/Tracking/Stay.h"

namespace MxBase {

/// All that is known of one object, or of what may prove to be one.
struct Track {
  Track(const Sighting& first, double time, float highScore)
      : motion(first.box), evidence(highScore), detector(first.detector), born(time), lastSeen(time) {}

  /// Takes in a sighting. A first one only names and describes it.
  void Absorb(const Sighting& sighting, const Clue& clue, Size picture);
  /// Notes a look that did not find it. `contrast` is that of its stay's place, and `covered` whether something else
  /// was found there.
  void Miss(double time, double sinceLook, std::optional<float> contrast, bool covered);
  /// Whether it has gone for good.
  bool IsOver(double time, double maxAge, Size picture) const;

  /// Its motion and a box, both drawn out where the border cuts one of them, so that they can be compared.
  std::pair<BoxMotion, Box> Aligned(const Box& box, const Cut& cutOfBox) const;
  /// The logarithm of the chance, for each square pixel, that its next box lies there.
  float LogDensity(const Box& box, const Cut& cutOfBox) const;
  /// Its motion at a time, supposing that it stopped or turned when it was last found. Nothing, if it is too fast to.
  std::optional<BoxMotion> Turned(double time) const;
  /// Whether it mostly differs from the backdrop.
  bool StandsOut() const;

  BoxMotion motion;
  Evidence evidence;
  LabelVote vote;
  Stay stay;
  std::string detector;
  /// Set once it is confirmed. Until then, `trail` is where it has been.
  std::optional<int64_t> id;
  std::vector<Waypoint> trail;

  double born = 0;
  /// While its detector rests, it counts as seen but is not found.
  double lastSeen = 0;
  double lastFound = 0;
  int64_t hits = 0;
  int misses = 0;
  /// Of the time since it was last seen: for how long something hid its place, and for how long that has been bare.
  double hiddenSeconds = 0;
  double bareSeconds = 0;
  /// For how long its boxes have shown nothing but the backdrop, if it stood out before.
  double scenerySeconds = 0;

  // Of its last sighting.
  Box lastBox;
  float score = 0;
  Cut cut;

  // Means over its life.
  float contrast = 0;
  std::optional<ColorCue> color;
  std::vector<float> embedding;
};

}  // namespace MxBase
