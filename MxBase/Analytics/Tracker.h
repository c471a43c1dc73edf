#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "MxBase/Analytics/BoxMotion.h"
#include "MxBase/Analytics/ColorCue.h"
#include "MxBase/Analytics/Pacer.h"

namespace MxBase {

struct TrackerOptions {
  /// A detection that scores less can only continue a track.
  float highScore = 0.5F;
  /// A new track is confirmed by a detection that scores this much, or else by moving.
  float sureScore = 0.75F;
  /// Seconds for which a hidden object keeps its identity.
  double maxAge = 3;
  bool acrossClasses = false;
};

struct Sighting {
  Box box;
  float score = 0;
  std::string_view label;
  std::optional<ColorCue> color;
  std::span<const float> embedding;
  std::string_view detector;

  /// Set by the tracker if it belongs to a confirmed track, whose smoothed box then replaces the detector's.
  std::optional<int64_t> track;
};

/// Gives the objects of one source identities that last, online.
class Tracker {
 public:
  /// Past this many tracks, no new one starts.
  static constexpr size_t kMostTracks = 2048;

  /// The detectors that have not looked at a frame. Their tracks are not missed in it.
  using Resting = std::map<std::string, Rest, std::less<>>;

  explicit Tracker(const TrackerOptions& options) : options_(options) {}

  /// `time` is in seconds and never decreases; `interval` is the usual time between calls. Returns the identities that
  /// have ended for good.
  std::vector<int64_t> Update(double time, double interval, std::span<Sighting> sightings, const Resting& resting = {});
  /// The confirmed tracks that those detectors saw when they last looked, and where they should be now.
  std::vector<std::pair<int64_t, Box>> Expected(const Resting& resting) const;
  TrackerOutlook Outlook() const;
  /// Ends all.
  std::vector<int64_t> Clear();

  size_t TrackCount() const { return tracks_.size(); }

 private:
  /// A track's latest time in one place.
  struct Stay {
    Point place;
    double since = 0;
    double scores = 0;
    int hits = 0;
    /// The last whole one was too weak to have started a track.
    bool wasWeak = false;
  };

  struct Track {
    BoxMotion motion;
    std::string label;
    std::string detector;
    float score = 0;
    double lastSeen = 0;
    int misses = 0;
    int64_t hits = 0;

    /// Where it was when it last touched another, and its hits since.
    Point origin;
    int64_t hitsAlone = 0;
    std::optional<int64_t> id;
    Stay stay;
    std::optional<ColorCue> color;
    std::vector<float> embedding;
  };

  std::vector<int64_t> Forget(double time, double maxAge);
  std::vector<int> Match(std::span<const Sighting> sightings) const;
  float Affinity(const Track& track, const Box& expected, const Sighting& sighting) const;
  bool FollowCamera(std::span<const Sighting> sightings, const std::vector<int>& matches, float seconds);
  void Absorb(Track& track, Sighting& sighting, float overlap, double time);

  void NoteStay(Stay& stay, const Sighting& sighting, double time) const;

  TrackerOptions options_;
  int64_t nextId_ = 1;
  std::optional<double> lastTime_;
  double lastLook_ = 0;
  std::vector<Track> tracks_;
};

}  // namespace MxBase
