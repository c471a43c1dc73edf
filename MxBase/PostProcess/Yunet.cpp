// For each of three grids: class scores, objectness, boxes as YOLOX has them, and five landmarks.
#include <algorithm>
#include <array>
#include <cmath>

#include "MxBase/Core/Fail.h"
#include "MxBase/PostProcess/Detector.h"

namespace MxBase {
namespace {

constexpr std::array kStrides{8, 16, 32};
constexpr int64_t kLandmarks = 5;

class Yunet final : public Detector {
 public:
  explicit Yunet(const DecoderSetup& setup) : Detector(setup, 1, 0.3F) {
    for (const int stride : kStrides) {
      const int64_t columns = setup.input.width / stride;
      const int64_t cells = columns * (setup.input.height / stride);
      const auto find = [&](const char* kind, int64_t values) {
        const std::string name = fmt::format("{}_{}", kind, stride);
        const size_t index = std::ranges::find(setup.outputs, name, &Port::name) - setup.outputs.begin();
        setup.Expect(setup.Has(index, {1, cells, values}), fmt::format("'{}' [1, {}, {}]", name, cells, values));
        return index;
      };
      grids_.push_back({static_cast<float>(stride), columns, cells, find("cls", 1), find("obj", 1), find("bbox", 4),
                        find("kps", 2 * kLandmarks)});
    }
  }

 private:
  struct Grid {
    float stride;
    int64_t columns;
    int64_t cells;
    size_t classes;
    size_t objectness;
    size_t boxes;
    size_t landmarks;

    Point At(int64_t cell, const float* offset) const {
      const auto [y, x] = std::div(cell, columns);
      return {(static_cast<float>(x) + offset[0]) * stride, (static_cast<float>(y) + offset[1]) * stride};
    }
  };

  std::vector<Candidate> Find(std::span<const Tensor> outputs) const override {
    std::vector<Candidate> candidates;
    int64_t firstRow = 0;
    for (const Grid& grid : grids_) {
      const auto* classes = outputs[grid.classes].Data<float>();
      const auto* objectness = outputs[grid.objectness].Data<float>();
      for (int64_t cell = 0; cell < grid.cells; ++cell) {
        const float score = std::sqrt(std::clamp(classes[cell], 0.0F, 1.0F) * std::clamp(objectness[cell], 0.0F, 1.0F));
        if (!GetClasses().Keeps(0, score)) continue;
        const float* box = outputs[grid.boxes].Data<float>() + cell * 4;
        const Point center = grid.At(cell, box);
        candidates.push_back({BoxAt(center.x, center.y, std::exp(box[2]) * grid.stride, std::exp(box[3]) * grid.stride),
                              score, 0, firstRow + cell});
      }
      firstRow += grid.cells;
    }
    return candidates;
  }

  void Enrich(Object& object, const Candidate& candidate, std::span<const Tensor> outputs,
              const Mapping& toSource) const override {
    int64_t cell = candidate.row;
    auto grid = grids_.begin();
    for (; cell >= grid->cells; ++grid) cell -= grid->cells;
    for (int64_t k = 0; k < kLandmarks; ++k) {
      const Point point = grid->At(cell, outputs[grid->landmarks].Data<float>() + (cell * kLandmarks + k) * 2);
      object.keypoints.push_back(KeypointAt(toSource, point.x, point.y));
    }
  }

  std::vector<Grid> grids_;
};

}  // namespace

OwnedDecoder MakeYunet(const DecoderSetup& setup) {
  return std::make_unique<Yunet>(setup);
}

}  // namespace MxBase
