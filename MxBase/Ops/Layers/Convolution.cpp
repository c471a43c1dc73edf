#include "MxBase/Ops/Layers/Convolution.h"

#include <algorithm>

namespace MxBase::Layers {
namespace {

// An estimate in a core's cycles, for tiles with that side. A side of 1 is the direct kernel.
double CostOf(const Problem& problem, int64_t side) {
  constexpr double kBytesEachCycle = 6;
  constexpr double kCyclesToTransform = 3.5;
  const Layout& out = problem.output;
  const int64_t lanes = problem.kernels->lanes;
  const int64_t inputs = problem.inputs[0].Channels();
  const int64_t tiles = DivideUp(out.Height(), side) * DivideUp(out.Width(), side);
  const int64_t places = (side + 2) * (side + 2);
  const auto weights = static_cast<double>(places * inputs * RoundUp(out.Channels(), lanes));
  const double products = weights * static_cast<double>(RoundUp(tiles, 6)) / static_cast<double>(2 * lanes);
  const int64_t transformed = tiles * places * (DivideUp(inputs, lanes) + DivideUp(out.Channels(), lanes));
  return products + weights * sizeof(float) / kBytesEachCycle +
         (side > 1 ? kCyclesToTransform * static_cast<double>(transformed) : 0);
}

}  // namespace

Convolution::Convolution(const Convolve& layer, const Problem& problem)
    : y_(layer.y),
      x_(layer.x),
      in_(problem.inputs[0]),
      out_(problem.output),
      ending_{.outStep = out_.PixelStep(),
              .addendStep = problem.inputs.back().PixelStep(),
              .addsFirst = layer.addsFirst,
              .activation = layer.activation},
      bend_(problem.kernels->For(out_.Channels()).bend) {
  facts_.rows = out_.Height();
  facts_.onPictures = true;
  facts_.multiplyAdds = facts_.multiplyAddsDone = std::ssize(*layer.weights) * out_.Height() * out_.Width();
}

Ending Convolution::EndingAt(const Operands& operands, int64_t y, int64_t x) const {
  Ending ending = WholeEndingAt(operands, y, x);
  if (!ending.activation.IsSmooth()) return ending;
  ending.activation = {};
  if (!ending.addsFirst) ending.addend = nullptr;
  return ending;
}

void Convolution::Complete(const Operands& operands, int64_t y, int64_t x, int64_t pixels) const {
  if (!ending_.activation.IsSmooth()) return;
  Ending ending = WholeEndingAt(operands, y, x);
  if (ending.addsFirst) ending.addend = nullptr;
  bend_(ending, pixels, out_.Channels());
}

Ending Convolution::WholeEndingAt(const Operands& operands, int64_t y, int64_t x) const {
  Ending ending = ending_;
  const int64_t pixel = y * out_.Width() + x;
  ending.out = operands.output + pixel * ending.outStep;
  if (operands.inputs[1] != nullptr) ending.addend = operands.inputs[1] + pixel * ending.addendStep;
  return ending;
}

double Slowness(const Convolve& layer) {
  const int64_t dilation = std::max(layer.y.dilation, layer.x.dilation);
  if (layer.depthwise) {
    const int64_t size = layer.x.size;
    const bool tiled =
        dilation == 1 && ((layer.x.stride <= 2 && (size == 3 || size == 5)) || (layer.x.stride == 1 && size == 7));
    return tiled ? 1 : 8;
  }
  const size_t outputs = layer.bias->size();
  if (outputs < 4 && (outputs > 1 || !layer.IsPointwise())) return 16;
  return dilation > 2 ? 4 : 1;
}

std::unique_ptr<Layer> Prepare(const Convolve& layer, const Problem& problem) {
  if (layer.depthwise) return PrepareDepthwise(layer, problem);
  constexpr Slide kThreeKeepingSize{3, 1, 1, 1, 1};
  const bool mayTile = !problem.sparse && layer.y == kThreeKeepingSize && layer.x == kThreeKeepingSize &&
                       std::min(problem.inputs[0].Channels(), problem.output.Channels()) >= 8;
  const int64_t side =
      mayTile ? std::ranges::min({1, 2, 4}, {}, [&](int64_t each) { return CostOf(problem, each); }) : 1;
  return side > 1 ? PrepareWinograd(layer, problem, side) : PrepareDirect(layer, problem);
}

}  // namespace MxBase::Layers
