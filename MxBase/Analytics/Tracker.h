#pragma once

#include <optional>
#include <span>
#include <vector>

#include "MxBase/Analytics/BoxMotion.h"
#include "MxBase/Analytics/ColorCue.h"

namespace MxBase {

struct TrackerOptions {
  /// A detection that scores less only continues a track that was seen a moment ago.
  float highScore = 0.5F;
  float startScore = 0.6F;
  /// Seconds for which a hidden object keeps its identity.
  double maxAge = 3;
  bool acrossClasses = false;
  int64_t firstId = 1;
};

struct Sighting {
  Box box;
  float score = 0;
  int classId = 0;
  std::optional<ColorCue> color;
  std::span<const float> embedding;

  /// Set by the tracker if it belongs to a confirmed track, whose smoothed box then replaces the detector's.
  std::optional<int64_t> track;
};

/// Gives the objects of one source identities that last, online.
class Tracker {
 public:
  /// Past this many tracks, no new one starts.
  static constexpr size_t kMostTracks = 2048;

  explicit Tracker(const TrackerOptions& options) : options_(options), nextId_(options.firstId) {}

  /// `time` is in seconds and never decreases. Returns the identities that have ended for good.
  std::vector<int64_t> Update(double time, std::span<Sighting> sightings);
  /// Ends all.
  std::vector<int64_t> Clear();

  size_t TrackCount() const { return tracks_.size(); }
  int64_t NextId() const { return nextId_; }

 private:
  struct Track {
    BoxMotion motion;
    int classId = 0;
    float score = 0;
    double lastSeen = 0;
    int misses = 0;
    int hits = 0;
    float evidence = 0;
    std::optional<int64_t> id;
    std::optional<ColorCue> color;
    std::vector<float> embedding;
  };

  std::vector<int64_t> Forget(double time);
  std::vector<int> Match(double time, std::span<const Sighting> sightings) const;
  float Affinity(const Track& track, const Box& expected, const Sighting& sighting) const;
  bool FollowCamera(std::span<const Sighting> sightings, const std::vector<int>& matches, float seconds);
  void Absorb(Track& track, Sighting& sighting, float overlap, double time);

  TrackerOptions options_;
  int64_t nextId_;
  std::optional<double> lastTime_;
  std::vector<Track> tracks_;
};

}  // namespace MxBase
