// Layers that work along an axis of a tensor.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "MxBase/Ops/Layers/Layer.h"
#include "MxBase/Ops/Layers/Packing.h"

namespace MxBase::Layers {
namespace {

template <typename RunPart>
std::unique_ptr<Layer> MakeLayer(Layer::Facts facts, RunPart runPart) {
  class Plain final : public Layer {
   public:
    Plain(Facts facts, RunPart body) : body_(std::move(body)) { facts_ = std::move(facts); }
    void Run(const Operands& operands, const Part& part) const override { body_(operands, part); }

   private:
    RunPart body_;
  };
  return std::make_unique<Plain>(std::move(facts), std::move(runPart));
}

template <typename RunRow>
std::unique_ptr<Layer> RowByRow(Layer::Facts facts, RunRow runRow) {
  return MakeLayer(std::move(facts), [runRow = std::move(runRow)](const Operands& operands, const Part& part) {
    for (int64_t row = part.top; row < part.bottom; ++row) runRow(operands, row);
  });
}

int64_t RowsOf(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end() - 1, int64_t{1}, std::multiplies());
}

// The rows are counted in `shape`.
int64_t StartOfRow(int64_t row, const Shape& shape, const Shape& strides) {
  int64_t start = 0;
  for (size_t axis = shape.Rank() - 1; axis-- > 0 && row > 0; row /= shape[axis])
    start += row % shape[axis] * strides[axis];
  return start;
}

}  // namespace

std::unique_ptr<Layer> Prepare(const Reduce& layer, const Problem& problem) {
  const Layout& in = problem.inputs[0];
  const Layout& out = problem.output;
  const bool alongRows = in.shape[2] == 1 && in.strides[1] == 1;
  const KernelSet* kernels = alongRows ? problem.kernels : &problem.kernels->For(in.shape[2]);
  return RowByRow({"reduce", in.shape[0]}, [=](const Operands& operands, int64_t row) {
    const float* values = operands.inputs[0] + row * in.strides[0];
    float* result = operands.output + row * out.strides[0];
    if (alongRows) {
      *result = kernels->reduceRow(layer.reduction, values, in.shape[1]);
    } else {
      kernels->reduceColumns(layer.reduction, values, in.shape[1], in.strides[1], in.shape[2], result);
    }
  });
}

std::unique_ptr<Layer> Prepare(const Softmax& /*layer*/, const Problem& problem) {
  const Layout& in = problem.inputs[0];
  const Layout& out = problem.output;
  const auto softmax = problem.kernels->For(in.shape[1]).softmax;
  return MakeLayer({"softmax", in.shape[0]}, [=](const Operands& operands, const Part& part) {
    const int64_t block = DivideUp(2048, in.shape[1]);
    for (int64_t row = part.top; row < part.bottom; row += block) {
      softmax({.rows = std::min(block, part.bottom - row),
               .length = in.shape[1],
               .a = {operands.inputs[0] + row * in.strides[0], in.strides[0], 1},
               .out = {operands.output + row * out.strides[0], out.strides[0], 1}});
    }
  });
}

std::unique_ptr<Layer> Prepare(const MatMul& /*layer*/, const Problem& problem) {
  const Layout& a = problem.inputs[0];
  const Layout& b = problem.inputs[1];
  const Layout& out = problem.output;
  const int64_t depth = a.shape[2];
  const int64_t columns = out.shape[2];
  const KernelSet* kernels = &problem.kernels->For(columns);
  const int64_t products = RowsOf(out.shape) * columns * depth;
  const std::vector<int32_t> starts = PixelStarts(kPixelMultiple, kPixelMultiple, a.strides[1], 0);
  const Layer::Facts facts{.kernel = "matrix product",
                           .rows = out.shape[0],
                           .scratchFloats = PackedFloats(*kernels, depth, columns),
                           .multiplyAdds = products,
                           .multiplyAddsDone = products};
  return RowByRow(facts, [=](const Operands& operands, int64_t matrix) {
    Pack(*kernels, {operands.inputs[1] + matrix * b.strides[0], b.strides[1], b.strides[2]}, depth, columns, nullptr,
         operands.scratch);
    for (int64_t row = 0; row < out.shape[1]; row += kPixelMultiple) {
      kernels->multiply({operands.inputs[0] + matrix * a.strides[0] + row * a.strides[1],
                         starts.data(),
                         std::min(kPixelMultiple, out.shape[1] - row),
                         starts.data(),
                         1,
                         depth,
                         operands.scratch,
                         columns,
                         {operands.output + matrix * out.strides[0] + row * out.strides[1], out.strides[1]}});
    }
  });
}

std::unique_ptr<Layer> Prepare(const TopIndices& /*layer*/, const Problem& problem) {
  const Layout& in = problem.inputs[0];
  const Layout& out = problem.output;
  const int64_t length = in.shape[1];
  return RowByRow({.kernel = "top k", .rows = in.shape[0], .scratchFloats = length},
                  [=](const Operands& operands, int64_t row) {
                    const float* values = operands.inputs[0] + row * in.strides[0];
                    // NaN comes first, so that the order is whole and the decoder gets to see it.
                    const auto rank = [&](float place) {
                      const float value = values[static_cast<int64_t>(place)];
                      return std::pair(std::isnan(value) ? -HUGE_VALF : -value, place);
                    };
                    const std::span places(operands.scratch, length);
                    std::iota(places.begin(), places.end(), 0.0F);
                    std::ranges::partial_sort(places, places.begin() + out.shape[1], {}, rank);
                    std::copy_n(places.begin(), out.shape[1], operands.output + row * out.strides[0]);
                  });
}

std::unique_ptr<Layer> Prepare(const Gather& layer, const Problem& problem) {
  Shape others = problem.inputs[0].strides;
  const int64_t step = std::exchange(others[layer.axis], 0);
  const auto length = static_cast<float>(problem.inputs[0].shape[layer.axis]);
  const Shape& ofPlaces = problem.inputs[1].strides;
  const Layout& out = problem.output;
  const size_t last = out.shape.Rank() - 1;
  return RowByRow({"gather", RowsOf(out.shape)}, [=](const Operands& operands, int64_t row) {
    const float* values = operands.inputs[0] + StartOfRow(row, out.shape, others);
    const float* places = operands.inputs[1] + StartOfRow(row, out.shape, ofPlaces);
    float* result = operands.output + StartOfRow(row, out.shape, out.strides);
    for (int64_t i = 0; i < out.shape[last]; ++i) {
      const float given = places[i * ofPlaces[last]];
      const float place = given < 0 ? given + length : given;
      result[i * out.strides[last]] =
          place >= 0 && place < length ? values[static_cast<int64_t>(place) * step + i * others[last]] : NAN;
    }
  });
}

}  // namespace MxBase::Layers
