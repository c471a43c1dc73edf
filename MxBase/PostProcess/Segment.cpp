// Semantic masks: for each cell of a grid, a score for each class, or else the number of its class.
#include <algorithm>
#include <cmath>
#include <limits>

#include "MxBase/Core/Fail.h"
#include "MxBase/PostProcess/Classes.h"
#include "MxBase/PostProcess/Masks.h"

namespace MxBase {
namespace {

struct Grid {
  Size size;
  int64_t planes = 1;
  bool planesLast = false;
  bool holdsNumbers = false;
};

Grid GridOf(const DecoderSetup& setup) {
  const auto size = [&](int rowAxis) {
    return Size{static_cast<int>(setup.Extent(0, rowAxis + 1)), static_cast<int>(setup.Extent(0, rowAxis))};
  };
  const bool labeled = !setup.spec.labels.empty();
  const int64_t classes = ClassesOfCard(setup.spec);
  if (setup.Has(0, {1, -1, -1})) return {size(1), 1, false, classes > 1};
  setup.Expect(setup.Has(0, {1, -1, -1, -1}), "[1, classes, height, width], with the classes last, or class numbers");
  const int64_t first = setup.Extent(0, 1);
  const int64_t last = setup.Extent(0, 3);
  const bool planesLast = labeled && (first == classes) != (last == classes) ? last == classes : last < first;
  const int64_t planes = planesLast ? last : first;
  return {size(planesLast ? 1 : 2), planes, planesLast, planes == 1 && labeled && classes > 1};
}

class Segmenter final : public Decoder {
 public:
  Segmenter(const DecoderSetup& setup, const Grid& grid)
      : grid_(grid),
        classes_(setup, grid.holdsNumbers ? ClassesOfCard(setup.spec) : grid.planes, grid.planes == 1 ? 0.5F : 0),
        toInput_(
            Mapping::Between({0, 0, grid.size.width, grid.size.height}, {0, 0, setup.input.width, setup.input.height})),
        activation_(setup.spec.keys.Text("activation")),
        stage_(setup.options.stage) {
    setup.Expect(classes_.Outputs() < std::numeric_limits<uint16_t>::max(), "fewer than 65535 classes");
    for (int64_t c = 0; c < classes_.Outputs(); ++c) cellOf_.push_back(classes_.Name(c, 0).classId + 1);
  }

  std::string Describe() const override {
    return fmt::format("a mask of {}x{}: {}", grid_.size.width, grid_.size.height, classes_.Describe());
  }

  Findings Decode(std::span<const Tensor> outputs, const Mapping& toSource, const Box& bounds) const override {
    const int64_t area = int64_t{grid_.size.width} * grid_.size.height;
    const std::span values(outputs[0].Data<float>(), area * grid_.planes);
    // `auto` is settled once for the picture, since a single cell's logits can look like probabilities.
    std::string_view activation = activation_;
    if (activation == "auto") {
      const auto [least, most] = std::ranges::minmax(values);
      activation = least >= 0 && most <= 1.01F ? "none" : grid_.planes == 1 ? "sigmoid" : "softmax";
    }
    std::vector<float> scores(grid_.planes);
    Findings findings;
    findings.attributes.masks[stage_] = SampleMask(bounds, toInput_.Then(toSource), [&](double x, double y) {
      const int64_t cell = std::clamp<int64_t>(static_cast<int64_t>(y), 0, grid_.size.height - 1) * grid_.size.width +
                           std::clamp<int64_t>(static_cast<int64_t>(x), 0, grid_.size.width - 1);
      if (grid_.holdsNumbers) return Numbered(values[cell]);
      for (int64_t p = 0; p < grid_.planes; ++p)
        scores[p] = values[grid_.planesLast ? cell * grid_.planes + p : p * area + cell];
      const int64_t best = std::ranges::max_element(scores) - scores.begin();
      // Most masks have no threshold, and then the best class needs no probability.
      if (classes_.Keeps(best, 0)) return cellOf_[best];
      MakeProbabilities(scores, activation);
      return classes_.Keeps(best, scores[best]) ? cellOf_[best] : uint16_t{0};
    });
    return findings;
  }

 private:
  uint16_t Numbered(float number) const {
    if (number != std::floor(number))
      Fail(ErrorCode::Model, "it gives {} for a class number; if that is a probability, give the card one label",
           number);
    if (number < 0 || number >= static_cast<float>(classes_.Outputs()))
      Fail(ErrorCode::Model, "it found class {}, but the card has {} labels", number, classes_.Outputs());
    const auto output = static_cast<int64_t>(number);
    return classes_.Keeps(output, 1) ? cellOf_[output] : 0;
  }

  Grid grid_;
  Classes classes_;
  Mapping toInput_;
  std::string activation_;
  std::string stage_;
  std::vector<uint16_t> cellOf_;
};

}  // namespace

OwnedDecoder MakeSegment(const DecoderSetup& setup) {
  return std::make_unique<Segmenter>(setup, GridOf(setup));
}

}  // namespace MxBase
