#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "MxBase/Analytics/Pacer.h"
#include "MxBase/Analytics/Tracking/Backdrop.h"
#include "MxBase/Analytics/Tracking/Matching.h"

namespace MxBase {

struct TrackerOptions {
  /// The score of a real object in plain view. One that scores less must prove itself by moving.
  float highScore = 0.5F;
  /// Seconds for which a moving object keeps its identity out of sight. One at rest keeps it far longer.
  double maxAge = 3;
};

/// A frame, apart from what was found in it.
struct Moment {
  /// In seconds. It never decreases.
  double time = 0;
  /// The usual time between frames.
  double interval = 0.04;
  Size picture;
  /// For Backdrop::Show.
  std::span<const uint8_t> samples{};
};

/// Gives the objects of one source identities that last, online.
class Tracker {
 public:
  /// Past this many tracks, no new one starts.
  static constexpr size_t kMostTracks = 2048;

  /// The detectors that have not looked at a frame. Their tracks are not missed in it.
  using Resting = std::map<std::string, Rest, std::less<>>;

  explicit Tracker(const TrackerOptions& options) : options_(options) {}

  /// Returns the identities that have ended for good.
  std::vector<int64_t> Update(const Moment& moment, std::span<Sighting> sightings, const Resting& resting = {});
  /// The confirmed tracks that those detectors saw when they last looked, and where they should be now.
  std::vector<Identity> Expected(const Resting& resting) const;
  TrackerOutlook Outlook() const;
  /// Where objects are on the move, have just been lost, or are about to be confirmed.
  std::vector<Box> Astir(double time) const;
  /// Where the boxes of a later picture, with all at rest until then, differ from the tracks.
  std::vector<Box> Surprises(std::span<const Sighting> sightings) const;
  /// Ends all, and forgets the scene.
  std::vector<int64_t> Clear();

  size_t TrackCount() const { return tracks_.size(); }

 private:
  /// The state of one call of Update.
  struct Round;

  void Predict(double time, const Resting& resting);
  std::vector<int64_t> Forget(const Moment& moment);
  bool FollowCamera(const Round& round);
  void FindMergedBoxes(Round& round) const;
  void Continue(Track& track, int position, Round& round);
  void Miss(Track& track, Round& round) const;
  void StartTracks(Round& round);
  void CountVotesOfDoubles(const Round& round);
  void Identify(Track& track, Sighting& sighting, Size picture, bool firstLook);
  void NoteDeparture(const Track& newcomer);
  Identity IdentityOf(const Track& track) const;
  void NoteStrays(int64_t count);
  void LearnBackdrop(double seconds);

  TrackerOptions options_;
  int64_t nextId_ = 1;
  std::optional<double> lastTime_;
  std::optional<double> lastLook_;
  std::vector<Track> tracks_;
  Backdrop backdrop_;
  /// How many boxes of a look belong to no track, in the mean, and over how many looks.
  float straysInLook_ = 0;
  int looks_ = 0;
  /// The labels that the detector has been seen to mistake for others.
  std::set<std::string, std::less<>> mistakable_;
};

}  // namespace MxBase
