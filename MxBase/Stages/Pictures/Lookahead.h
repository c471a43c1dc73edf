#pragma once

#include <deque>
#include <mutex>

#include "MxBase/Pipeline/Stage.h"

namespace MxBase {

/// What is to be hidden in the frames of one source around the one that `redact` is at. Thread-safe.
class Lookahead {
 public:
  static constexpr int kMostFramesAhead = 15;

  struct Boxes {
    std::vector<Box> all;
    /// Those that are sure enough to be hidden in other frames too.
    std::vector<Box> lasting;
  };

  /// `ahead` is how many further frames it may wait for.
  void Add(const Frame& frame, Boxes boxes, int ahead);
  /// No frame that follows has anything to do with those so far.
  void Cut();
  /// The frames so far wait for no further ones.
  void StopWaiting();

  /// In the source's pixels. Nothing, if the frame has been postponed until more have come.
  std::optional<std::vector<Box>> CoverOf(const Frame& frame, StageContext& context);

 private:
  struct Entry {
    double time = 0;
    double interval = 0;
    int ahead = 0;
    /// Whether every detector looked at it.
    bool looked = false;
    bool lastBeforeCut = false;
    Boxes boxes;
    bool lastAwaited = false;
  };

  void Wake(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  /// The frames that have been hidden and looked at, the latest first.
  std::deque<Entry> past_;
  std::deque<Entry> coming_;
  std::function<void()> wake_;
};

}  // namespace MxBase
