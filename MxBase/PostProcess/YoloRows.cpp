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

 private:
  Box BoxOf(const float* row, int64_t index) const override {
    // No box is e to this power times its cell.
    constexpr float kSurelyPixels = 10;
    if (std::max(row[2], row[3]) > kSurelyPixels)
      Fail(ErrorCode::Model, "its boxes are pixels already, so its card needs 'decoder: yolov5'");
    int stride = 8;
    for (; index >= Cells(Input(), stride); stride *= 2) index -= Cells(Input(), stride);
    const auto [y, x] = std::div(index, Along(Input().width, stride));
    const auto scale = static_cast<float>(stride);
    return BoxAt((row[0] + static_cast<float>(x)) * scale, (row[1] + static_cast<float>(y)) * scale,
                 std::exp(row[2]) * scale, std::exp(row[3]) * scale);
  }
};

}  // namespace

OwnedDecoder MakeYolox(const DecoderSetup& setup) {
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
