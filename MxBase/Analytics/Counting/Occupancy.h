#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace MxBase {

/// Finds when a zone's count changed for longer than a moment. It goes over the last minute, or more, again each time,
/// because news of a visit may come late. A count rises only by those who were seen, and falls only by those known to
/// be gone.
class Occupancy {
 public:
  struct Presence {
    double from = 0;
    /// For one that is not over: when the visitor was last seen.
    double to = 0;
  };
  struct Change {
    double time = 0;
    int64_t count = 0;
  };

  void NoteOver(const Presence& presence) { over_.push_back(presence); }
  /// The changes that have not been given yet. Each has the time at which the new count had lasted `debounce` seconds.
  std::vector<Change> Update(double now, std::span<const Presence> ongoing, double debounce);

 private:
  std::vector<Presence> over_;
  Change last_;
  /// At the last update: the earliest time after which someone may or may not have been there.
  double doubtSince_ = 0;
};

}  // namespace MxBase
