#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "MxBase/Media/Ffmpeg.h"

namespace MxBase {

/// Mends the timestamps of a recording's packets.
class StampRepair {
 public:
  /// `snapsToSeconds` is for a format that sets its clock to a whole second whenever one begins.
  StampRepair(double secondsPerTick, double frameInterval, bool reorders, bool snapsToSeconds);

  /// The next packet of `read`, or null at the end. Where timestamps leap it reads ahead: if they soon come back, those
  /// between were strays, and get the times that they should have had.
  AvPointer<AVPacket> Next(const std::function<AvPointer<AVPacket>()>& read);

  int64_t Strays() const { return strays_; }

 private:
  bool AreNear(int64_t a, int64_t b) const;
  void MendStrays(const std::function<AvPointer<AVPacket>()>& read);
  void Unsnap(AVPacket& packet);

  double ticksPerSecond_;
  int64_t step_;
  bool reorders_;
  bool snapsToSeconds_;
  std::deque<AvPointer<AVPacket>> ahead_;
  std::deque<int64_t> recent_;
  std::optional<int64_t> lastSnapped_;
  int64_t strays_ = 0;
};

}  // namespace MxBase
