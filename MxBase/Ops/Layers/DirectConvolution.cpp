// A convolution as a product of pixels and a matrix.
#include <algorithm>

#include "MxBase/Ops/Layers/Convolution.h"

namespace MxBase::Layers {
namespace {

class Direct final : public Convolution {
 public:
  Direct(const Convolve& layer, const Problem& problem)
      : Convolution(layer, problem),
        copier_(*problem.kernels),
        kernels_(copier_.For(out_.Channels())),
        paired_(problem.bf16 && kernels_.pair != nullptr && in_.Channels() % (2 * kernels_.lanes) == 0),
        inPlace_(layer.IsPointwise() && !paired_),
        words_(in_.Channels() / (paired_ ? 2 : 1)),
        depth_(y_.size * x_.size * words_),
        matrix_(PackedFloats(kernels_, depth_, out_.Channels())) {
    PackWeights(layer);
    multiply_ = paired_ ? kernels_.multiplyPairs : kernels_.multiply;
    if (inPlace_ && out_.Channels() == 1 && words_ % copier_.lanes == 0 && problem.inputs.size() == 1)
      multiply_ = copier_.multiplyByColumn;
    facts_.kernel = std::string(layer.IsPointwise() ? "pointwise" : "direct") + (paired_ ? " in bf16" : "");
    facts_.weightBytes = matrix_.Size() * int64_t{sizeof(float)};
    // A block stays in the nearest cache if the weights can too. If they cannot, they are to be read seldom.
    const int64_t blockFloats = facts_.weightBytes <= kNearWeightBytes ? 4 << 10 : 64 << 10;
    if (inPlace_) {
      block_ = RoundUp(std::clamp<int64_t>(blockFloats / (words_ + out_.Channels()), 1, 240), kPixelMultiple);
      starts_ = PixelStarts(block_, block_, in_.PixelStep(), 0);
      runStarts_ = {0};
      return;
    }
    pitch_ = ((out_.Width() - 1) * x_.stride + x_.Extent()) * words_;
    block_ = std::max(DivideUp(3 * kPixelMultiple, out_.Width()), (24 << 10) / (pitch_ * y_.stride));
    block_ = std::min(block_, out_.Height());
    starts_ = PixelStarts(block_ * out_.Width(), out_.Width(), x_.stride * words_, y_.stride * pitch_);
    for (int64_t ky = 0; ky < y_.size; ++ky) {
      for (int64_t kx = 0; kx < (x_.dilation == 1 ? 1 : x_.size); ++kx)
        runStarts_.push_back(static_cast<int32_t>(ky * y_.dilation * pitch_ + kx * x_.dilation * words_));
    }
    facts_.scratchFloats = ((block_ - 1) * y_.stride + y_.Extent()) * pitch_;
  }

  void Run(const Operands& operands, const Part& part) const override {
    const int64_t width = part.right - part.left;
    if (inPlace_) {
      const float* in = operands.inputs[0] + in_.OffsetOf(part.top, part.left);
      for (int64_t first = 0, pixels = (part.bottom - part.top) * width; first < pixels; first += block_) {
        Multiply(in + first * in_.PixelStep(), std::min(block_, pixels - first), operands, part.top, part.left + first);
      }
      return;
    }
    for (int64_t top = part.top; top < part.bottom; top += block_) {
      const int64_t bottom = std::min(top + block_, part.bottom);
      Stage(operands, {top, bottom, part.left, part.right});
      Multiply(operands.scratch, (bottom - top) * width, operands, top, part.left);
    }
  }

 private:
  void PackWeights(const Convolve& layer) {
    const int64_t taps = y_.size * x_.size;
    const int64_t inputs = in_.Channels();
    std::vector<float> byTap(taps * inputs);
    std::vector<float> rows(out_.Channels() * depth_);
    for (int64_t output = 0; output < out_.Channels(); ++output) {
      float* row = rows.data() + output * depth_;
      copier_.map({.rows = taps,
                   .length = inputs,
                   .a = {layer.weights->data() + output * taps * inputs, 1, taps},
                   .out = {paired_ ? byTap.data() : row, inputs, 1}});
      if (paired_) kernels_.pair(byTap.data(), taps, inputs, inputs, row);
    }
    Pack(kernels_, {rows.data(), 1, depth_}, depth_, out_.Channels(), layer.bias->data(), matrix_.Data());
  }

  // Copies what the part reads into the scratch memory, with its padding and with no gaps between pixels.
  void Stage(const Operands& operands, const Part& part) const {
    const RowRange rows = RowsRead(0, {part.top, part.bottom});
    const int64_t left = x_.StartOf(part.left);
    const int64_t right = x_.StartOf(part.right - 1) + x_.Extent();
    const int64_t first = std::clamp<int64_t>(0, left, right);
    const int64_t last = std::clamp(in_.Width(), first, right);
    for (int64_t y = rows.begin; y < rows.end; ++y) {
      float* row = operands.scratch + (y - rows.begin) * pitch_;
      if (y < 0 || y >= in_.Height() || first == last) {
        std::fill_n(row, (right - left) * words_, 0.0F);
        continue;
      }
      float* pixels = std::fill_n(row, (first - left) * words_, 0.0F);
      std::fill_n(pixels + (last - first) * words_, (right - last) * words_, 0.0F);
      const float* in = operands.inputs[0] + in_.OffsetOf(y, first);
      if (paired_) {
        kernels_.pair(in, last - first, in_.PixelStep(), in_.Channels(), pixels);
      } else if (in_.PixelStep() == words_) {
        std::copy_n(in, (last - first) * words_, pixels);
      } else {
        copier_.map(
            {.rows = last - first, .length = words_, .a = {in, in_.PixelStep(), 1}, .out = {pixels, words_, 1}});
      }
    }
  }

  void Multiply(const float* in, int64_t pixels, const Operands& operands, int64_t y, int64_t x) const {
    const int64_t runs = std::ssize(runStarts_);
    multiply_({in, starts_.data(), pixels, runStarts_.data(), runs, depth_ / runs, matrix_.Data(), out_.Channels(),
               EndingAt(operands, y, x), facts_.weightBytes > kNearWeightBytes});
    Complete(operands, y, x, pixels);
  }

  const KernelSet& copier_;
  const KernelSet& kernels_;
  bool paired_;
  bool inPlace_;
  int64_t words_;  // Of one input pixel.
  int64_t depth_;
  AlignedFloats matrix_;
  void (*multiply_)(const Product&) = nullptr;
  int64_t block_ = 0;  // Pixels if it reads in place, and else rows.
  int64_t pitch_ = 0;
  std::vector<int32_t> starts_;
  std::vector<int32_t> runStarts_;
};

}  // namespace

std::unique_ptr<Layer> PrepareDirect(const Convolve& layer, const Problem& problem) {
  return std::make_unique<Direct>(layer, problem);
}

}  // namespace MxBase::Layers
