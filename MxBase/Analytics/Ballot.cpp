#include "MxBase/Analytics/Ballot.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "MxBase/Core/Mapping.h"

namespace MxBase {
namespace {

constexpr size_t kMostTexts = 64;

bool HasFewerVotes(const std::pair<const std::string, float>& a, const std::pair<const std::string, float>& b) {
  return a.second < b.second;
}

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
    if (texts_.size() == kMostTexts && !texts_.contains(read.text))
      texts_.erase(std::ranges::min_element(texts_, &HasFewerVotes));
    texts_[read.text] += read.score;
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
  if (const auto best = std::ranges::max_element(texts_, &HasFewerVotes); best != texts_.end())
    verdict.attributes.texts[stage] = {best->first, best->second / runs};
  const float length = std::sqrt(std::inner_product(embedding_.begin(), embedding_.end(), embedding_.begin(), 0.0F));
  for (const float sum : embedding_) verdict.attributes.embedding.push_back(length > 0 ? sum / length : 0);
  return verdict;
}

}  // namespace MxBase
