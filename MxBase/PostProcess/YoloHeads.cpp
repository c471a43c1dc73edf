// A YOLO that ends in its convolutions: a grid for each scale, and in each cell a box for each anchor.
#include <algorithm>
#include <cmath>

#include "MxBase/Core/Fail.h"
#include "MxBase/PostProcess/Detector.h"

namespace MxBase {
namespace {

constexpr int64_t kObjectness = 4;
constexpr int64_t kFirstClass = 5;

struct Head {
  size_t output = 0;
  int64_t rows = 0;
  int64_t columns = 0;
  /// Of one box.
  int64_t values = 0;
  // How many elements lie between two of each.
  int64_t anchorStep = 0;
  int64_t cellStep = 0;
  int64_t valueStep = 0;
};

Head HeadOf(const DecoderSetup& setup, size_t output, int64_t anchors) {
  const auto extent = [&](int axis) { return setup.Extent(output, axis); };
  const auto isGrid = [&](int axis) {
    return setup.input.height % extent(axis) == 0 &&
           extent(axis) * setup.input.width == extent(axis + 1) * setup.input.height;
  };
  const auto holdsBoxes = [&](int axis) { return extent(axis) % anchors == 0 && extent(axis) / anchors > kFirstClass; };
  if (setup.Has(output, {1, anchors, -1, -1, -1}) && isGrid(2) && extent(4) > kFirstClass)
    return {output, extent(2), extent(3), extent(4), extent(2) * extent(3) * extent(4), extent(4), 1};
  const bool hasFourAxes = setup.Has(output, {1, -1, -1, -1});
  if (hasFourAxes && isGrid(2) && holdsBoxes(1)) {
    const int64_t cells = extent(2) * extent(3);
    return {output, extent(2), extent(3), extent(1) / anchors, extent(1) / anchors * cells, 1, cells};
  }
  setup.Expect(hasFourAxes && isGrid(1) && holdsBoxes(3),
               fmt::format("grids [1, {0} x (5 + classes), rows, columns], or with the channels last, or "
                           "[1, {0}, rows, columns, 5 + classes]",
                           anchors));
  return {output, extent(1), extent(2), extent(3) / anchors, extent(3) / anchors, extent(3), 1};
}

class Heads final : public Detector {
 public:
  Heads(const DecoderSetup& setup, std::vector<Head> heads)
      : Detector(setup, heads[0].values - kFirstClass, 0.45F),
        heads_(std::move(heads)),
        anchors_(setup.spec.keys.Numbers("anchors")),
        squares_(setup.spec.keys.Text("type") == "yolov5_heads"),
        reach_(squares_ ? 2 : static_cast<float>(setup.spec.keys.Number("xy_scale"))),
        activation_(setup.spec.keys.Text("activation")) {}

 private:
  std::vector<Candidate> Find(std::span<const Tensor> outputs) const override {
    std::vector<Candidate> candidates;
    const auto each = static_cast<int64_t>(anchors_.size() / 2 / heads_.size());
    const double* size = anchors_.data();
    for (const Head& head : heads_) {
      const std::span values(outputs[head.output].Data<float>(), outputs[head.output].Desc().ElementCount());
      // Some exporters keep the sigmoid.
      const bool logits = activation_ == "auto" ? std::ranges::any_of(values, [](float value) { return value < 0; })
                                                : activation_ != "none";
      for (int64_t anchor = 0; anchor < each; ++anchor, size += 2)
        FindFor(head, values.data() + anchor * head.anchorStep, logits, size, candidates);
    }
    return candidates;
  }

  void FindFor(const Head& head, const float* cell, bool logits, const double* size,
               std::vector<Candidate>& found) const {
    const Classes& classes = GetClasses();
    const float stride = static_cast<float>(Input().width) / static_cast<float>(head.columns);
    const auto raw = [&](int64_t value) { return cell[value * head.valueStep]; };
    const auto share = [&](int64_t value) { return logits ? Sigmoid(raw(value)) : raw(value); };
    for (int64_t index = 0; index < head.rows * head.columns; ++index, cell += head.cellStep) {
      if (share(kObjectness) < classes.LowestScore()) continue;
      int64_t best = 0;
      for (int64_t c = 1; c < classes.Outputs(); ++c) best = raw(kFirstClass + c) > raw(kFirstClass + best) ? c : best;
      const float score = share(kObjectness) * share(kFirstClass + best);
      if (!classes.Keeps(best, score)) continue;
      const auto center = [&](int axis, int64_t place) {
        return (static_cast<float>(place) + 0.5F + (share(axis) - 0.5F) * reach_) * stride;
      };
      const auto side = [&](int axis) {
        const float factor = squares_ ? 4 * share(2 + axis) * share(2 + axis) : std::exp(raw(2 + axis));
        return factor * static_cast<float>(size[axis]);
      };
      found.push_back(
          {BoxAt(center(0, index % head.columns), center(1, index / head.columns), side(0), side(1)), score, best});
    }
  }

  std::vector<Head> heads_;  ///< The finest first.
  std::vector<double> anchors_;
  bool squares_;
  /// Over how many cells a box's center can range.
  float reach_;
  std::string activation_;
};

}  // namespace

OwnedDecoder MakeYoloHeads(const DecoderSetup& setup) {
  const size_t anchors = setup.spec.keys.Has("anchors") ? setup.spec.keys.Numbers("anchors").size() / 2 : 0;
  setup.Expect(anchors > 0 && !setup.outputs.empty() && anchors % setup.outputs.size() == 0,
               "as many grids as its 'anchors' can be shared among");
  std::vector<Head> heads;
  for (size_t i = 0; i < setup.outputs.size(); ++i) {
    heads.push_back(HeadOf(setup, i, static_cast<int64_t>(anchors / setup.outputs.size())));
    setup.Expect(heads[i].values == heads[0].values, "grids that all have the same classes");
  }
  std::ranges::stable_sort(heads, std::greater(), &Head::columns);
  return std::make_unique<Heads>(setup, std::move(heads));
}

}  // namespace MxBase
