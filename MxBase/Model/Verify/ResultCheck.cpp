#include "MxBase/Model/Verify/ResultCheck.h"

#include <algorithm>
#include <cmath>

#include "MxBase/Core/Fail.h"

namespace MxBase {
namespace {

constexpr float kSameBox = 0.95F;
constexpr float kSameScore = 0.02F;
constexpr double kSameDirection = 0.99;
constexpr double kSameCells = 0.98;

[[noreturn]] void FailOnShape(const NpyArray& theirs, std::string_view expected) {
  Fail(ErrorCode::InvalidArgument, "'{}' has the shape {}, but this model's result is {}", theirs.name,
       ToString(theirs.shape), expected);
}

int IdOf(float value) {
  return static_cast<int>(std::clamp(value, -1.0F, 1e9F));
}

std::vector<Object> ObjectsOf(const NpyArray& rows, const Mapping& toPicture, Size picture) {
  constexpr size_t kColumns = 6;
  if (!rows.values.empty() && (rows.shape.Rank() == 0 || rows.shape[rows.shape.Rank() - 1] != kColumns))
    FailOnShape(rows, "[N,6]: x0, y0, x1, y1, score and class");
  std::vector<Object> objects;
  for (size_t i = 0; i < rows.values.size(); i += kColumns) {
    const float* row = &rows.values[i];
    objects.push_back(
        {Intersection(toPicture(Box{row[0], row[1], row[2], row[3]}), BoxAround(picture)), row[4], IdOf(row[5])});
  }
  return objects;
}

size_t CountMatches(std::vector<Object> ours, const std::vector<Object>& theirs, bool byClass = true) {
  size_t matches = 0;
  for (const Object& their : theirs) {
    const auto match = std::ranges::find_if(ours, [&](const Object& our) {
      return (!byClass || our.classId == their.classId) && std::abs(our.score - their.score) <= kSameScore &&
             IntersectionOverUnion(our.box, their.box) >= kSameBox;
    });
    if (match == ours.end()) continue;
    ours.erase(match);
    ++matches;
  }
  return matches;
}

// The fewest changes come first.
std::vector<Params> OtherThresholds(const std::vector<Object>& theirs) {
  std::vector<Params> scores{Params()};
  if (!theirs.empty()) {
    const double lowest = std::clamp(std::ranges::min_element(theirs, {}, &Object::score)->score, 0.0F, 1.0F);
    for (const double steps : {20, 100, 1000}) scores.push_back({{"min_score", std::floor(lowest * steps) / steps}});
  }
  std::vector<Params> overlaps{Params()};
  for (const double overlap : {0.45, 0.5, 0.7, 0.65, 0.6, 0.4, 0.3, 0.8, 0.9})
    overlaps.push_back({{"nms_iou", overlap}});
  std::vector<Params> all;
  for (const Params& across : {Params(), Params{{"nms_across_classes", true}}, Params{{"nms_across_classes", false}}}) {
    for (const Params& overlap : overlaps) {
      for (const Params& score : scores) all.push_back(With(With(across, overlap), score));
    }
  }
  std::ranges::stable_sort(all, {}, [](const Params& keys) { return keys.All().size(); });
  return all;
}

Verdict CheckObjects(const Decoding& decoding, const NpyArray& rows) {
  const std::vector<Object> theirs = ObjectsOf(rows, {}, decoding.picture);
  const std::vector<Object> ours = decoding.decode({}).objects;
  const size_t matches = CountMatches(ours, theirs);
  Verdict verdict{fmt::format("{} of your {} objects are among our {}", matches, theirs.size(), ours.size())};
  if (matches == theirs.size() && matches == ours.size()) return verdict;
  for (const Params& changes : OtherThresholds(theirs)) {
    const std::vector<Object> then = decoding.decode(changes).objects;
    if (then.size() != theirs.size() || CountMatches(then, theirs) != theirs.size()) continue;
    verdict.fixes = changes;
    if (changes.Has("min_score")) verdict.causes.push_back({"score threshold", "you keep down to another score"});
    if (changes.Has("nms_iou") || changes.Has("nms_across_classes"))
      verdict.causes.push_back({"suppression", "you drop overlapping boxes by another rule"});
    return verdict;
  }
  if (CountMatches(ours, theirs, /*byClass=*/false) > 2 * matches) {
    verdict.causes.push_back({"class numbers", "the boxes agree but their classes do not; ours count from 0"});
  } else if (CountMatches(ours, ObjectsOf(rows, decoding.inputToPicture, decoding.picture)) > 2 * matches) {
    verdict.causes.push_back({"coordinates", "your boxes are in the pixels of the input, ours in the picture's"});
  } else {
    verdict.causes.push_back({"decoder",
                              "no threshold explains it. Check the card's 'decoder', and that your rows are "
                              "x0, y0, x1, y1, score and class"});
  }
  return verdict;
}

Verdict CheckClasses(const Decoding& decoding, const NpyArray& theirs) {
  const std::vector<float>& scores = theirs.values;
  if (scores.empty() || Squeezed(theirs.shape).Rank() > 1) FailOnShape(theirs, "a score for each class, or one class");
  const Findings findings = decoding.decode({{"min_score", 0}});
  if (findings.attributes.classes.empty() || findings.attributes.classes.begin()->second.empty())
    return {"we found no class", {{"decoder", "check the card's 'decoder'"}}};
  const ClassScore& ours = findings.attributes.classes.begin()->second[0];
  const bool scored = scores.size() > 1;
  const int best = scored ? static_cast<int>(std::ranges::max_element(scores) - scores.begin()) : IdOf(scores[0]);
  Verdict verdict{fmt::format("your best class is {}{}, ours {} at {:.3f}", best,
                              scored ? fmt::format(" at {:.3f}", scores[best]) : "", ours.classId, ours.score)};
  if (best != ours.classId) {
    verdict.causes.push_back({"class numbers", "ours count from 0, and skip the card's 'unused_classes'"});
  } else if (scored && std::abs(scores[best] - ours.score) > kSameScore) {
    verdict.causes.push_back({"activation", "one side has a softmax or a sigmoid that the other has not"});
  }
  return verdict;
}

Verdict CheckEmbedding(const Decoding& decoding, const NpyArray& theirs) {
  const std::vector<float> ours = decoding.decode({}).attributes.embedding;
  if (theirs.values.size() != ours.size()) FailOnShape(theirs, fmt::format("an embedding of {} numbers", ours.size()));
  double product = 0;
  double squares = 1e-24;
  for (size_t i = 0; i < ours.size(); ++i) {
    product += static_cast<double>(ours[i]) * theirs.values[i];
    squares += static_cast<double>(theirs.values[i]) * theirs.values[i];
  }
  const double cosine = product / std::sqrt(squares);
  Verdict verdict{fmt::format("the cosine of the two embeddings is {:.4f}", cosine)};
  if (cosine < kSameDirection)
    verdict.causes.push_back({"decoder", "we only scale the output to length 1; your code does more to it"});
  return verdict;
}

int CellAt(const Mask& mask, double x, double y) {
  const double column = std::floor((x - mask.box.x0) / mask.box.Width() * mask.size.width);
  const double row = std::floor((y - mask.box.y0) / mask.box.Height() * mask.size.height);
  const bool inside = column >= 0 && column < mask.size.width && row >= 0 && row < mask.size.height;
  return inside ? mask.cells[static_cast<size_t>(row * mask.size.width + column)] : 0;
}

Verdict CheckMask(const Decoding& decoding, const NpyArray& theirs) {
  const Shape axes = Squeezed(theirs.shape);
  if (axes.Rank() != 2 || theirs.values.empty()) FailOnShape(theirs, "[H,W]: a class for each part of the picture");
  const Findings findings = decoding.decode({});
  const Mask ours = findings.attributes.masks.empty() ? Mask() : findings.attributes.masks.begin()->second;
  // An argmax counts classes from 0, whereas a thresholded mask has 1 for its only class, as our cells do.
  const int offset = decoding.oneClass ? 0 : 1;
  double agreeing = 0;
  for (int64_t row = 0; row < axes[0]; ++row) {
    for (int64_t column = 0; column < axes[1]; ++column) {
      const int cell =
          CellAt(ours, (static_cast<double>(column) + 0.5) * decoding.picture.width / static_cast<double>(axes[1]),
                 (static_cast<double>(row) + 0.5) * decoding.picture.height / static_cast<double>(axes[0]));
      const int their = IdOf(theirs.values[row * axes[1] + column]);
      agreeing += their == std::max(cell - offset, 0) ? 1 : 0;
    }
  }
  const double share = agreeing / static_cast<double>(theirs.values.size());
  Verdict verdict{fmt::format("{:.1f}% of the two masks agree", 100 * share)};
  if (share < kSameCells)
    verdict.causes.push_back(
        {"decoder", "check the threshold, and that your mask covers the picture, without padding"});
  return verdict;
}

}  // namespace

Verdict CheckResult(const Decoding& ours, const NpyArray& theirs) {
  switch (ours.task) {
    case Task::Detect:
      return CheckObjects(ours, theirs);
    case Task::Classify:
      return CheckClasses(ours, theirs);
    case Task::Embed:
      return CheckEmbedding(ours, theirs);
    case Task::Segment:
      return CheckMask(ours, theirs);
    case Task::ReadText:
      break;
  }
  Fail(ErrorCode::InvalidArgument, "text cannot be compared as an array of numbers; compare the raw output");
}

}  // namespace MxBase
