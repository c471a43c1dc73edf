// Layers on pictures that keep each channel apart.
#include <algorithm>

#include "MxBase/Ops/Layers/Convolution.h"

namespace MxBase::Layers {
namespace {

class Depthwise final : public Convolution {
 public:
  Depthwise(const Convolve& layer, const Problem& problem)
      : Convolution(layer, problem),
        kernels_(problem.kernels->For(out_.Channels())),
        weights_((y_.size * x_.size + 1) * out_.Channels()) {
    const int64_t taps = y_.size * x_.size;
    kernels_.map({.rows = taps,
                  .length = out_.Channels(),
                  .a = {layer.weights->data(), 1, taps},
                  .out = {std::ranges::copy(*layer.bias, weights_.Data()).out, out_.Channels(), 1}});
    facts_.kernel = "depthwise";
    facts_.weightBytes = weights_.Size() * int64_t{sizeof(float)};
  }

  void Run(const Operands& operands, const Part& part) const override {
    for (int64_t y = part.top; y < part.bottom; ++y) {
      kernels_.depthwise(
          {in_.At(operands.inputs[0]), y_, x_, y, part.left, part.right, weights_.Data(), EndingAt(operands, y, 0)});
      Complete(operands, y, part.left, part.right - part.left);
    }
  }

 private:
  const KernelSet& kernels_;
  AlignedFloats weights_;
};

class Pooling final : public Layer {
 public:
  Pooling(const Pool& layer, const Problem& problem)
      : layer_(layer), in_(problem.inputs[0]), out_(problem.output), kernels_(problem.kernels->For(out_.Channels())) {
    facts_ = {.kernel = "pool", .rows = out_.Height(), .onPictures = true};
  }

  void Run(const Operands& operands, const Part& part) const override {
    for (int64_t y = part.top; y < part.bottom; ++y) {
      const Ending ending{operands.output + out_.OffsetOf(y, 0), out_.PixelStep()};
      kernels_.pool({in_.At(operands.inputs[0]), layer_.y, layer_.x, y, 0, out_.Width(), nullptr, ending},
                    layer_.reduction);
    }
  }

  RowRange RowsRead(size_t /*input*/, RowRange written) const override { return RowsUnder(layer_.y, written); }

 private:
  Pool layer_;
  Layout in_;
  Layout out_;
  const KernelSet& kernels_;
};

class Resizing final : public Layer {
 public:
  Resizing(Resize layer, const Problem& problem)
      : layer_(std::move(layer)),
        in_(problem.inputs[0]),
        out_(problem.output),
        kernels_(problem.kernels->For(out_.Channels())) {
    facts_ = {.kernel = "resize", .rows = out_.Height(), .onPictures = true};
  }

  void Run(const Operands& operands, const Part& part) const override {
    const auto at = [&](int64_t y, int64_t x) { return operands.inputs[0] + in_.OffsetOf(y, x); };
    for (int64_t row = part.top; row < part.bottom; ++row) {
      const Tap& y = layer_.y[row];
      float* out = operands.output + out_.OffsetOf(row, 0);
      for (const Tap& x : layer_.x) {
        const std::array corners{at(y.low, x.low), at(y.low, x.high), at(y.high, x.low), at(y.high, x.high)};
        kernels_.blend(corners.data(), y.shareOfHigh, x.shareOfHigh, out_.Channels(), out);
        out += out_.PixelStep();
      }
    }
  }

  RowRange RowsRead(size_t /*input*/, RowRange written) const override {
    return {layer_.y[written.begin].low, layer_.y[written.end - 1].high + 1};
  }

 private:
  Resize layer_;
  Layout in_;
  Layout out_;
  const KernelSet& kernels_;
};

}  // namespace

std::unique_ptr<Layer> PrepareDepthwise(const Convolve& layer, const Problem& problem) {
  return std::make_unique<Depthwise>(layer, problem);
}

std::unique_ptr<Layer> Prepare(const Pool& layer, const Problem& problem) {
  return std::make_unique<Pooling>(layer, problem);
}

std::unique_ptr<Layer> Prepare(const Resize& layer, const Problem& problem) {
  return std::make_unique<Resizing>(layer, problem);
}

}  // namespace MxBase::Layers
