#include "MxBase/PostProcess/Detector.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"

namespace MxBase {

Keypoint KeypointAt(const Mapping& toSource, float x, float y, float score) {
  return {static_cast<float>(toSource.X(x, y)), static_cast<float>(toSource.Y(x, y)), score};
}

Detector::Detector(const DecoderSetup& setup, int64_t classes, float usualIou)
    : classes_(setup, classes, 0.3F),
      input_(setup.input),
      type_(setup.spec.keys.Text("type")),
      stage_(setup.options.stage),
      iou_(setup.options.nmsIou.value_or(usualIou == 1 && setup.options.nmsAcrossClasses ? 0.7F : usualIou)),
      acrossClasses_(setup.options.nmsAcrossClasses) {}

std::string Detector::Describe() const {
  const std::string suppression =
      iou_ >= 1 ? "no NMS" : fmt::format("NMS at {}{}", iou_, acrossClasses_ ? " across classes" : "");
  return fmt::format("{} decoder: {}, {}", type_, classes_.Describe(), suppression);
}

void Detector::Suppress(std::vector<Candidate>& candidates) const {
  std::map<int64_t, std::vector<Box>> keptOfClass;
  std::vector<Candidate> kept;
  for (const Candidate& candidate : candidates) {
    std::vector<Box>& better = keptOfClass[acrossClasses_ ? 0 : candidate.classOutput];
    if (std::ranges::any_of(better, [&](const Box& box) { return IntersectionOverUnion(box, candidate.box) > iou_; }))
      continue;
    better.push_back(candidate.box);
    kept.push_back(candidate);
  }
  candidates = std::move(kept);
}

Findings Detector::Decode(std::span<const Tensor> outputs, const Mapping& toSource, const Box& bounds) const {
  std::vector<Candidate> candidates = Find(outputs);
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::score);
  if (iou_ < 1) Suppress(candidates);
  Findings findings;
  for (const Candidate& candidate : candidates) {
    const Box box = Intersection(toSource(candidate.box), bounds);
    if (!(box.Area() > 0)) continue;
    ClassScore name = classes_.Name(candidate.classOutput, candidate.score);
    Object object{box, name.score, name.classId, std::move(name.label), stage_};
    object.number = static_cast<int>(findings.objects.size());
    Enrich(object, candidate, outputs, toSource);
    findings.objects.push_back(std::move(object));
  }
  return findings;
}

}  // namespace MxBase
