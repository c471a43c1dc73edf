#include "MxBase/Analytics/Tracking/LabelVote.h"

#include <algorithm>

namespace MxBase {

void LabelVote::Add(std::string_view label, int classId, float score) {
  constexpr size_t kMostCandidates = 8;
  auto candidate = std::ranges::find(candidates_, label, &Candidate::label);
  if (candidate == candidates_.end()) {
    if (candidates_.size() == kMostCandidates) candidates_.pop_back();
    candidate = candidates_.insert(candidates_.end(), {std::string(label), classId});
  }
  candidate->votes += score;
  for (; candidate != candidates_.begin() && candidate->votes > std::prev(candidate)->votes; --candidate)
    std::iter_swap(candidate, std::prev(candidate));
}

bool LabelVote::Has(std::string_view label) const {
  return std::ranges::find(candidates_, label, &Candidate::label) != candidates_.end();
}

}  // namespace MxBase
