#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace MxBase {

/// Elects a track's label. Each box votes with its score, and all votes count for as long as the track lasts.
class LabelVote {
 public:
  struct Candidate {
    std::string label;
    int classId = 0;
    double votes = 0;
  };

  void Add(std::string_view label, int classId, float score);
  /// From now on only a landslide changes the leader.
  void Close() { closed_ = true; }

  /// There must have been a vote.
  const Candidate& Leader() const { return candidates_.front(); }
  /// Over the second, or over nothing.
  double Lead() const { return Leader().votes - (IsContested() ? candidates_[1].votes : 0); }
  bool IsContested() const { return candidates_.size() > 1; }
  bool Has(std::string_view label) const;

 private:
  std::vector<Candidate> candidates_;  ///< The leader, and then the best.
  bool closed_ = false;
};

}  // namespace MxBase
