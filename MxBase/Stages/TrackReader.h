#pragma once

#include <map>
#include <vector>

#include "MxBase/Stages/Placing.h"

namespace MxBase {

/// A stretch of one track's way.
struct Passage {
  int64_t track = 0;
  std::string label;
  /// In order, and never empty. Mostly it is this frame's box alone.
  std::vector<Waypoint> path;
  /// Its object in this frame. Null for a track that has ended.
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
  };

  Reading Read(Frame& frame, const ClassChoice& classes);
  /// At a source's end: what is still held back.
  Reading Flush();

 private:
  struct Held {
    Passage passage;
    bool chosen = false;
  };

  std::map<int64_t, Held> held_;
};

}  // namespace MxBase
