#include "MxBase/Analytics/Ballot.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "MxBase/Core/Mapping.h"

namespace MxBase {
namespace {

constexpr size_t kMostTexts = 64;

constexpr auto kVotesOf = [](const auto& entry) { return entry.second.sum; };

void Move(const Mapping& mapping, Attributes& attributes) {
  for (auto& [stage, mask] : attributes.masks) mask.box = mapping(mask.box);
}

}  // namespace

void Ballot::Add(Findings findings, const std::string& stage, const Box& box) {
  ++runs_;
  Attributes& attributes = findings.attributes;
  for (const ClassScore& vote : attributes.classes[stage])
    classes_.try_emplace(vote.classId, ClassScore{vote.classId, vote.label}).first->second.score += vote.score;
  if (const ReadText& read = attributes.texts[stage]; !read.text.empty()) {
    // A reader often finds the same letters with other gaps.
    std::string letters = read.text;
    std::erase(letters, ' ');
    if (texts_.size() == kMostTexts && !texts_.contains(letters))
      texts_.erase(std::ranges::min_element(texts_, {}, kVotesOf));
    TextVotes& votes = texts_[letters];
    votes.sum += read.score;
    if (votes.best.text.empty() || read.score > votes.best.score) votes.best = read;
  }
  embedding_.resize(std::max(embedding_.size(), attributes.embedding.size()));
  for (size_t i = 0; i < attributes.embedding.size(); ++i) embedding_[i] += attributes.embedding[i];
  last_ = {std::move(findings.objects), {.masks = std::move(attributes.masks)}};
  lastBox_ = box;
}

Findings Ballot::Verdict(const std::string& stage, const Box& box, size_t topK) const {
  Findings verdict = last_;
  if (lastBox_.Area() > 0 && box != lastBox_) {
    const double x = box.Width() / lastBox_.Width();
    const double y = box.Height() / lastBox_.Height();
    const Mapping along{x, 0, box.x0 - lastBox_.x0 * x, 0, y, box.y0 - lastBox_.y0 * y};
    Move(along, verdict.attributes);
    for (Object& object : verdict.objects) {
      object.box = along(object.box);
      if (object.corners) object.corners = Mapped(along, *object.corners);
      Move(along, object.attributes);
      for (Keypoint& point : object.keypoints)
        point = {static_cast<float>(along.X(point.x, point.y)), static_cast<float>(along.Y(point.x, point.y)),
                 point.score};
    }
  }

  const auto runs = static_cast<float>(runs_);
  if (!classes_.empty()) {
    std::vector<ClassScore>& best = verdict.attributes.classes[stage];
    for (const auto& [id, sum] : classes_) best.push_back({id, sum.label, sum.score / runs});
    std::ranges::stable_sort(best, std::greater(), &ClassScore::score);
    best.resize(std::min(best.size(), topK));
  }
  if (const auto best = std::ranges::max_element(texts_, {}, kVotesOf); best != texts_.end())
    verdict.attributes.texts[stage] = {best->second.best.text, best->second.sum / runs};
  const float length = std::sqrt(std::inner_product(embedding_.begin(), embedding_.end(), embedding_.begin(), 0.0F));
  for (const float sum : embedding_) verdict.attributes.embedding.push_back(length > 0 ? sum / length : 0);
  return verdict;
}

}  // namespace MxBase
