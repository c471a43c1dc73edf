// A column for each box: center and size in pixels, a probability for each class, then keypoints, mask weights or
// an angle.
#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/PostProcess/Detector.h"
#include "MxBase/PostProcess/Masks.h"

namespace MxBase {
namespace {

constexpr int64_t kFirstClass = 4;
constexpr float kSurelyNoProbability = 1.1F;

class Columns : public Detector {
 public:
  /// `extra` values follow the classes.
  Columns(const DecoderSetup& setup, int64_t extra)
      : Detector(setup, setup.Extent(0, 1) - kFirstClass - extra, 0.7F), boxes_(setup.Extent(0, 2)) {}

 protected:
  float Extra(std::span<const Tensor> outputs, const Candidate& candidate, int64_t index) const {
    return outputs[0].Data<float>()[(kFirstClass + GetClasses().Outputs() + index) * boxes_ + candidate.row];
  }

  std::vector<Candidate> Find(std::span<const Tensor> outputs) const override {
    const Classes& classes = GetClasses();
    const auto* values = outputs[0].Data<float>();
    const float* scores = values + kFirstClass * boxes_;
    // Class by class, which is the order in memory.
    std::vector<float> highest(scores, scores + boxes_);
    for (int64_t c = 1; c < classes.Outputs(); ++c) {
      for (int64_t i = 0; i < boxes_; ++i) highest[i] = std::max(highest[i], scores[c * boxes_ + i]);
    }
    std::vector<Candidate> candidates;
    for (int64_t i = 0; i < boxes_; ++i) {
      if (highest[i] < classes.LowestScore()) continue;
      int64_t best = 0;
      while (scores[best * boxes_ + i] != highest[i]) ++best;
      if (!classes.Keeps(best, highest[i])) continue;
      if (highest[i] > kSurelyNoProbability)
        Fail(ErrorCode::Model, "it gives {} for a class's probability; check the card's decoder and labels",
             highest[i]);
      const Box box = BoxAt(values[i], values[boxes_ + i], values[2 * boxes_ + i], values[3 * boxes_ + i]);
      candidates.push_back({box, highest[i], best, i});
    }
    return candidates;
  }

 private:
  int64_t boxes_;
};

class Turned final : public Columns {
 public:
  explicit Turned(const DecoderSetup& setup) : Columns(setup, 1) {}

 private:
  std::vector<Candidate> Find(std::span<const Tensor> outputs) const override {
    std::vector<Candidate> candidates = Columns::Find(outputs);
    for (Candidate& candidate : candidates) candidate.radians = Extra(outputs, candidate, 0);
    return candidates;
  }
};

class Pose final : public Columns {
 public:
  Pose(const DecoderSetup& setup, int64_t keypoints, int64_t valuesEach)
      : Columns(setup, keypoints * valuesEach), keypoints_(keypoints), valuesEach_(valuesEach) {}

 private:
  void Enrich(Object& object, const Candidate& candidate, std::span<const Tensor> outputs,
              const Mapping& toSource) const override {
    for (int64_t k = 0; k < keypoints_; ++k) {
      const auto value = [&](int64_t index) { return Extra(outputs, candidate, k * valuesEach_ + index); };
      object.keypoints.push_back(KeypointAt(toSource, value(0), value(1), valuesEach_ == 3 ? value(2) : 1));
    }
  }

  int64_t keypoints_;
  int64_t valuesEach_;
};

// An outline is where a weighted sum of the second output's planes is positive.
class Outlines final : public Columns {
 public:
  explicit Outlines(const DecoderSetup& setup) : Columns(setup, setup.Extent(1, 1)), planes_(setup.Extent(1, 1)) {}

 private:
  void Enrich(Object& object, const Candidate& candidate, std::span<const Tensor> outputs,
              const Mapping& toSource) const override {
    std::vector<float> weights(planes_);
    for (int64_t p = 0; p < planes_; ++p) weights[p] = Extra(outputs, candidate, p);
    object.attributes.masks[object.stage] = OutlineIn(object.box, weights, outputs[1], Input(), toSource);
  }

  int64_t planes_;
};

OwnedDecoder MakePose(const DecoderSetup& setup) {
  const char* expected = "[1, 4 + classes + keypoints x keypoint_values, boxes]";
  setup.Expect(setup.Has(0, {1, -1, -1}), expected);
  const Params& keys = setup.spec.keys;
  const int64_t each = keys.Int("keypoint_values");
  const int64_t afterBox = setup.Extent(0, 1) - kFirstClass;
  const int64_t classes = setup.spec.labels.empty() ? 1 : ClassesOfCard(setup.spec);
  const int64_t keypoints = keys.Has("keypoints") ? keys.Int("keypoints") : (afterBox - classes) / each;
  setup.Expect(keypoints > 0 && afterBox > keypoints * each, expected);
  return std::make_unique<Pose>(setup, keypoints, each);
}

}  // namespace

OwnedDecoder MakeYolov8(const DecoderSetup& setup) {
  const std::string& type = setup.spec.keys.Text("type");
  if (type == "yolov8_pose") return MakePose(setup);
  if (type == "yolov8_obb") {
    setup.Expect(setup.Has(0, {1, -1, -1}) && setup.Extent(0, 1) > kFirstClass + 1, "[1, 4 + classes + 1, boxes]");
    return std::make_unique<Turned>(setup);
  }
  if (type == "yolov8_segment") {
    setup.Expect(setup.Has(0, {1, -1, -1}) && setup.Has(1, {1, -1, -1, -1}) &&
                     setup.Extent(0, 1) > kFirstClass + setup.Extent(1, 1),
                 "[1, 4 + classes + planes, boxes] and [1, planes, height, width]");
    return std::make_unique<Outlines>(setup);
  }
  setup.Expect(setup.Has(0, {1, -1, -1}) && setup.Extent(0, 1) > kFirstClass, "[1, 4 + classes, boxes]");
  return std::make_unique<Columns>(setup, 0);
}

}  // namespace MxBase
