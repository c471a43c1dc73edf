// The DETR family: for each query, scores and a box as center and size in fractions of the input.
#include <algorithm>
#include <cmath>

#include "MxBase/PostProcess/Detector.h"

namespace MxBase {
namespace {

enum class Scores {
  /// Logits, of which the last means "no object".
  Softmax,
  /// A logit for each class. As in the authors' code, a query can give several objects, up to as many in all as
  /// there are queries.
  Sigmoid,
  /// Probabilities that follow the box in the only output, as Ultralytics exports it.
  AfterBox,
};

class Queries final : public Detector {
 public:
  Queries(const DecoderSetup& setup, int64_t classes, Scores kind, size_t scoresOutput)
      : Detector(setup, classes, 1), kind_(kind), scoresOutput_(scoresOutput) {}

 private:
  float Probability(const float* scores, int64_t best) const {
    if (kind_ == Scores::AfterBox) return scores[best];
    if (kind_ == Scores::Sigmoid) return Sigmoid(scores[best]);
    float sum = 0;
    for (int64_t c = 0; c <= GetClasses().Outputs(); ++c) sum += std::exp(scores[c] - scores[best]);
    return 1 / sum;
  }

  std::vector<Candidate> Find(std::span<const Tensor> outputs) const override {
    const Tensor& allScores = outputs[scoresOutput_];
    const Tensor& boxes = outputs[kind_ == Scores::AfterBox ? 0 : 1 - scoresOutput_];
    const auto width = static_cast<float>(Input().width);
    const auto height = static_cast<float>(Input().height);
    std::vector<Candidate> candidates;
    for (int64_t query = 0; query < boxes.GetShape()[1]; ++query) {
      const float* box = boxes.Data<float>() + query * boxes.GetShape()[2];
      const float* scores =
          kind_ == Scores::AfterBox ? box + 4 : allScores.Data<float>() + query * allScores.GetShape()[2];
      const int64_t classes = GetClasses().Outputs();
      const auto offer = [&](int64_t output) {
        const float score = Probability(scores, output);
        if (GetClasses().Keeps(output, score))
          candidates.push_back(
              {BoxAt(box[0] * width, box[1] * height, box[2] * width, box[3] * height), score, output});
      };
      if (kind_ == Scores::Sigmoid) {
        for (int64_t output = 0; output < classes; ++output) offer(output);
      } else {
        offer(std::max_element(scores, scores + classes) - scores);
      }
    }
    std::ranges::stable_sort(candidates, std::greater(), &Candidate::score);
    candidates.resize(std::min<size_t>(candidates.size(), boxes.GetShape()[1]));
    return candidates;
  }

  Scores kind_;
  size_t scoresOutput_;
};

// The scores come first, unless only the first output can be the boxes.
size_t FindScores(const DecoderSetup& setup, std::string_view expected) {
  setup.Expect(setup.Has(0, {1, -1, -1}) && setup.Has(1, {1, setup.Extent(0, 1), -1}) &&
                   (setup.Extent(0, 2) == 4 || setup.Extent(1, 2) == 4),
               expected);
  return setup.Extent(1, 2) != 4 || setup.outputs[0].name.ends_with("boxes") ? 1 : 0;
}

}  // namespace

OwnedDecoder MakeDetr(const DecoderSetup& setup) {
  const char* expected = "[1, queries, classes + 1] and [1, queries, 4]";
  const size_t scores = FindScores(setup, expected);
  setup.Expect(setup.Extent(scores, 2) > 1, expected);
  return std::make_unique<Queries>(setup, setup.Extent(scores, 2) - 1, Scores::Softmax, scores);
}

OwnedDecoder MakeRtDetr(const DecoderSetup& setup) {
  if (setup.outputs.size() == 1 && setup.Has(0, {1, -1, -1}) && setup.Extent(0, 2) > 4)
    return std::make_unique<Queries>(setup, setup.Extent(0, 2) - 4, Scores::AfterBox, 0);
  const size_t scores = FindScores(setup, "[1, queries, classes] and [1, queries, 4], or [1, queries, 4 + classes]");
  return std::make_unique<Queries>(setup, setup.Extent(scores, 2), Scores::Sigmoid, scores);
}

}  // namespace MxBase
