#pragma once

#include <map>
#include <string>

#include "MxBase/Core/Object.h"

namespace MxBase {

/// What one stage has said of one tracked object so far.
class Ballot {
 public:
  /// `box` is where the object was.
  void Add(Findings findings, const std::string& stage, const Box& box);
  /// Classes and texts by their mean score over all runs, and the mean embedding. Objects and masks are those of the
  /// last run, moved along to `box`.
  Findings Verdict(const std::string& stage, const Box& box, size_t topK) const;

 private:
  struct TextVotes {
    float sum = 0;
    ReadText best;
  };

  int runs_ = 0;
  /// With the sums of their scores.
  std::map<int, ClassScore> classes_;
  std::map<std::string, TextVotes> texts_;
  std::vector<float> embedding_;
  Findings last_;
  Box lastBox_;
};

}  // namespace MxBase
