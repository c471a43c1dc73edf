// A row for each box: center, size, objectness, and a probability for each class.
#include <algorithm>
#include <array>
#include <cmath>

#include "MxBase/Core/Fail.h"
#include "MxBase/PostProcess/Detector.h"

namespace MxBase {
namespace {

constexpr int64_t kFirstClass = 5;

class Rows : public Detector {
 public:
  explicit Rows(const DecoderSetup& setup) : Detector(setup, setup.Extent(0, 2) - kFirstClass, 0.45F) {}

 protected:
  virtual Box BoxOf(const float* row, int64_t /*index*/) const { return BoxAt(row[0], row[1], row[2], row[3]); }

 private:
  std::vector<Candidate> Find(std::span<const Tensor> outputs) const final {
    const Classes& classes = GetClasses();
    const int64_t length = kFirstClass + classes.Outputs();
    const int64_t rows = outputs[0].GetShape()[1];
    std::vector<Candidate> candidates;
    const auto* row = outputs[0].Data<float>();
    for (int64_t index = 0; index < rows; ++index, row += length) {
      if (row[4] < classes.LowestScore()) continue;
      const int64_t best = std::max_element(row + kFirstClass, row + length) - row - kFirstClass;
      const float score = row[4] * row[kFirstClass + best];
      if (classes.Keeps(best, score)) candidates.push_back({BoxOf(row, index), score, best});
    }
    return candidates;
  }
};

// The rows are the cells of three grids. A box is an offset from its cell, and the logarithm of its size.
class Yolox final : public Rows {
 public:
  using Rows::Rows;

  static int64_t Along(int pixels, int stride) { return (pixels + stride - 1) / stride; }
  static int64_t Cells(Size input, int stride) { return Along(input.width, stride) * Along(input.height, stride); }

  static Box BoxInGrid(const float* box, int64_t cell, Size input, int stride) {
    const auto [y, x] = std::div(cell, Along(input.width, stride));
    const auto scale = static_cast<float>(stride);
    return BoxAt((box[0] + static_cast<float>(x)) * scale, (box[1] + static_cast<float>(y)) * scale,
                 std::exp(box[2]) * scale, std::exp(box[3]) * scale);
  }

 private:
  Box BoxOf(const float* row, int64_t index) const override {
    int stride = 8;
    for (; index >= Cells(Input(), stride); stride *= 2) index -= Cells(Input(), stride);
    return BoxInGrid(row, index, Input(), stride);
  }
};

// A specialized YOLOX: for each grid the boxes, and the logits of objectness and classes.
class YoloxHeads final : public Detector {
 public:
  explicit YoloxHeads(const DecoderSetup& setup) : Detector(setup, setup.Extent(2, 3), 0.45F) {}

 private:
  std::vector<Candidate> Find(std::span<const Tensor> outputs) const override {
    const Classes& classes = GetClasses();
    // A little low, so that rounding here decides nothing.
    const float leastLogit = -std::log(1 / std::min(classes.LowestScore(), 0.999F) - 1) - 0.01F;
    std::vector<Candidate> candidates;
    for (int stride = 8; !outputs.empty(); stride *= 2, outputs = outputs.subspan(3)) {
      const auto* objectness = outputs[1].Data<float>();
      for (int64_t cell = 0, cells = Yolox::Cells(Input(), stride); cell < cells; ++cell) {
        if (objectness[cell] < leastLogit) continue;
        const float* logits = outputs[2].Data<float>() + cell * classes.Outputs();
        const int64_t best = std::max_element(logits, logits + classes.Outputs()) - logits;
        const float score = Sigmoid(objectness[cell]) * Sigmoid(logits[best]);
        if (classes.Keeps(best, score))
          candidates.push_back(
              {Yolox::BoxInGrid(outputs[0].Data<float>() + cell * 4, cell, Input(), stride), score, best});
      }
    }
    return candidates;
  }
};

}  // namespace

OwnedDecoder MakeYolox(const DecoderSetup& setup) {
  const auto hasGrid = [&](size_t first, int stride) {
    const auto has = [&](size_t index, int64_t values) {
      return setup.Has(first + index,
                       {1, Yolox::Along(setup.input.height, stride), Yolox::Along(setup.input.width, stride), values});
    };
    return has(0, 4) && has(1, 1) && has(2, -1) && setup.Extent(first + 2, 3) == setup.Extent(2, 3);
  };
  if (setup.outputs.size() == 9 && setup.outputs[1].name == "objectness_8" && hasGrid(0, 8) && hasGrid(3, 16) &&
      hasGrid(6, 32))
    return std::make_unique<YoloxHeads>(setup);
  const int64_t cells = Yolox::Cells(setup.input, 8) + Yolox::Cells(setup.input, 16) + Yolox::Cells(setup.input, 32);
  setup.Expect(setup.Has(0, {1, cells, -1}) && setup.Extent(0, 2) > kFirstClass,
               fmt::format("[1, {}, 5 + classes]", cells));
  return std::make_unique<Yolox>(setup);
}

OwnedDecoder MakeYolov5(const DecoderSetup& setup) {
  setup.Expect(setup.Has(0, {1, -1, -1}) && setup.Extent(0, 2) > kFirstClass, "[1, boxes, 5 + classes]");
  return std::make_unique<Rows>(setup);
}

}  // namespace MxBase
