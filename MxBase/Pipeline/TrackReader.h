#pragma once

#include <map>
#include <vector>

#include "MxBase/Analytics/Waypoint.h"
#include "MxBase/Pipeline/Placing.h"

namespace MxBase {

/// An attachment: the news of the few tracks that have any.
struct NewsOfTracks {
  std::map<int64_t, TrackNews> tracks;
  void Join(const NewsOfTracks& other) { tracks.insert(other.tracks.begin(), other.tracks.end()); }
};

/// A stretch of one track's way.
struct Passage {
  int64_t track = 0;
  std::string label;
  /// In order, and never empty. Mostly it is this frame's box alone.
  std::vector<Waypoint> path;
  /// Its object in this frame. Null if it has none.
  Object* object = nullptr;
};

/// Gives a counter each box of each track once: those from before the track was confirmed too, and none until it is
/// clear what the track is.
class TrackReader {
 public:
  struct Reading {
    std::vector<Passage> passages;
    /// The tracks that have ended with these passages, or turned out to be of another class.
    std::vector<int64_t> ended;
    /// Those that are held back, and of the right class so far.
    std::vector<Passage> inDoubt;
  };

  Reading Read(Frame& frame, const ClassChoice& classes);
  /// When the tracks end with the source or its size: what is still held back.
  Reading Flush();

 private:
  struct Held {
    Passage passage;
    bool chosen = false;
  };

  std::map<int64_t, Held> held_;
};

}  // namespace MxBase
