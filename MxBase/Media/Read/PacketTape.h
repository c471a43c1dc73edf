#pragma once

#include <algorithm>
#include <deque>
#include <mutex>
#include <vector>

#include "MxBase/Media/Read/Demuxer.h"

namespace MxBase {

/// Where a packet lies on its source's tapes.
struct TapeMark {
  /// How many packets there have been, with this one.
  int64_t packets = 0;
  /// The latest time among them.
  double reached = 0;
  /// What takes its stream's timestamps to the tape's time.
  double offset = 0;

  /// The time of a frame that came out of the decoder after this packet went in.
  double TimeOf(std::optional<double> stamp) const { return stamp ? std::min(*stamp + offset, reached) : reached; }
};

struct TapedPacket {
  std::shared_ptr<const VideoTrack> track;
  std::shared_ptr<const AVPacket> data;
  /// The latest that came in band, if any did.
  std::shared_ptr<const std::string> parameterSets;
  int64_t index = 0;
  /// Which of the source's connections it came by.
  int64_t connection = 0;
  /// When it is shown, on a clock that never starts over.
  double time = 0;
  double interval = 0;
  bool keyframe = false;
  size_t bytesBefore = 0;
};

/// A source's latest packets, from before any are skipped or dropped, for one recorder. Thread-safe.
class PacketTape {
 public:
  /// It shares the packet's bytes.
  TapeMark Add(const std::shared_ptr<const VideoTrack>& track, const AVPacket& data);
  /// The packets from here on come by a new connection.
  void Cut();

  /// Of the first `packets`, forgets those that a clip from `time` on does not need, or that pass the limit on bytes.
  void Forget(double time, int64_t packets);
  /// Those that it still has with an index from `first` up to `end`.
  std::vector<TapedPacket> Read(int64_t first, int64_t end) const;

 private:
  double Place(const AVPacket& data);
  void KeepGuessedKeyframeBefore(double time);

  mutable std::mutex mutex_;
  std::deque<TapedPacket> packets_;
  size_t bytes_ = 0;  ///< Of all that there have been.
  std::shared_ptr<const VideoTrack> track_;
  std::shared_ptr<const std::string> parameterSets_;
  TapeMark mark_;
  bool anchored_ = false;
  int64_t guessedKeyframe_ = -1;  ///< The index of the last keyframe, if that had no stamp.
  int64_t connection_ = 0;
  double interval_ = 0.04;
};

}  // namespace MxBase
