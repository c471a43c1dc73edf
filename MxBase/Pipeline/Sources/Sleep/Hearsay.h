#pragma once

#include <mutex>

#include "MxBase/Analytics/Motion/MotionWatch.h"
#include "MxBase/Media/AvImage.h"
#include "MxBase/Pipeline/Frame.h"

namespace MxBase {

/// What the stages have made of a source's frames, as far as its sleep depends on it. Thread-safe.
class Hearsay {
 public:
  explicit Hearsay(bool onlyNearFigures) : onlyNearFigures_(onlyNearFigures) {}

  /// For each frame and preview that has been through all stages.
  void Note(const Frame& frame);

  /// Whether a stage has asked to be kept awake in that frame or a later one. Once true, it stays so.
  bool AskedSince(int64_t frame) const;
  /// Whether one has asked so in the latest preview.
  bool AskedInPreview() const;
  /// In the picture as it is stored.
  MotionWatch::Interest InterestIn(const Orientation& orientation) const;

 private:
  bool onlyNearFigures_;
  mutable std::mutex mutex_;
  std::optional<int64_t> askedIn_;
  bool askedInPreview_ = false;
  MotionWatch::Interest interest_;
};

}  // namespace MxBase
