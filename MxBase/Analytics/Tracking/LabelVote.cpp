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
  const auto beats = [&](const Candidate& other) {
    constexpr double kLandslide = 2;
    return candidate->votes > other.votes * (closed_ && &other == &Leader() ? kLandslide : 1);
  };
  for (; candidate != candidates_.begin() && beats(*std::prev(candidate)); --candidate)
    std::iter_swap(candidate, std::prev(candidate));
}

bool LabelVote::Has(std::string_view label) const {
  return std::ranges::find(candidates_, label, &Candidate::label) != candidates_.end();
}

}  // namespace MxBase
