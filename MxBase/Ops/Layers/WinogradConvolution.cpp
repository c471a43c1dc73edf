// A 3x3 convolution with a quarter of the products, after Lavin and Gray, "Fast Algorithms for Convolutional Neural
// Networks". Tiles and weights are evaluated as polynomials at a few points, multiplied there, and interpolated.
#include <algorithm>
#include <numbers>
#include <utility>

#include "MxBase/Ops/Layers/Convolution.h"

namespace MxBase::Layers {
namespace {

// For each point, what it makes of three weights. Simd/Winograd.h has the other two transforms.
std::vector<std::array<float, 3>> WeightTransform(int64_t side) {
  if (side == 2) return {{1, 0, 0}, {0.5F, 0.5F, 0.5F}, {0.5F, -0.5F, 0.5F}, {0, 0, 1}};
  constexpr float kRoot = std::numbers::sqrt2_v<float>;
  return {{1, 0, 0},
          {-2.0F / 3, -kRoot / 3, -1.0F / 3},
          {-2.0F / 3, kRoot / 3, -1.0F / 3},
          {1.0F / 6, kRoot / 6, 1.0F / 3},
          {1.0F / 6, -kRoot / 6, 1.0F / 3},
          {0, 0, 1}};
}

class Winograd final : public Convolution {
 public:
  Winograd(const Convolve& layer, const Problem& problem, int64_t side)
      : Convolution(layer, problem),
        reading_(problem.kernels->For(in_.Channels())),
        writing_(problem.kernels->For(out_.Channels())),
        side_(side),
        places_((side + 2) * (side + 2)),
        across_(DivideUp(out_.Width(), side)),
        matrixFloats_(PackedFloats(writing_, in_.Channels(), out_.Channels())),
        matrices_(places_ * matrixFloats_),
        bias_(layer.bias),
        zeros_(in_.Channels()) {
    PackWeights(*layer.weights);
    const int64_t tiles = across_ * DivideUp(out_.Height(), side);
    facts_.kernel = side == 2 ? "Winograd 2x2" : "Winograd 4x4";
    facts_.rowMultiple = side;
    facts_.weightBytes = matrices_.Size() * int64_t{sizeof(float)};
    facts_.multiplyAddsDone = tiles * places_ * in_.Channels() * out_.Channels();
    // Weights that outgrow the cache are read once for each block, which then had better be long.
    block_ = (facts_.weightBytes <= (1 << 20) ? 1 : 2) * kPixelMultiple;
    starts_ = PixelStarts(block_, block_, in_.Channels(), 0);
    facts_.scratchFloats = places_ * (PlaneStep(in_, block_) + PlaneStep(out_, block_));
  }

  void Run(const Operands& operands, const Part& part) const override {
    const int64_t end = DivideUp(part.bottom, side_) * across_;
    for (int64_t first = part.top / side_ * across_; first < end;) {
      const int64_t left = end - first;
      const int64_t count = std::min(left, RoundUp(DivideUp(left, DivideUp(left, block_)), 6));
      const Tiles in{in_.At(operands.inputs[0]), first, count, operands.scratch, PlaneStep(in_, count)};
      const Tiles out{out_.At(nullptr), first, count, in.planes + places_ * in.planeStep, PlaneStep(out_, count)};
      reading_.spread(in, side_, zeros_.data());
      for (int64_t place = 0; place < places_; ++place) {
        writing_.multiply({in.planes + place * in.planeStep,
                           starts_.data(),
                           count,
                           starts_.data(),
                           1,
                           in_.Channels(),
                           matrices_.Data() + place * matrixFloats_,
                           out_.Channels(),
                           {out.planes + place * out.planeStep, out_.Channels()},
                           facts_.weightBytes > kNearWeightBytes});
      }
      writing_.collect(out, side_, bias_->data(), EndingAt(operands, 0, 0));
      CompleteTiles(operands, first, first + count);
      first += count;
    }
  }

 private:
  // An odd number of lines, so that the planes fall into different sets of the cache.
  static int64_t PlaneStep(const Layout& picture, int64_t tiles) {
    return (DivideUp(tiles * picture.Channels(), kFloatsOfLine) | 1) * kFloatsOfLine;
  }

  void CompleteTiles(const Operands& operands, int64_t first, int64_t end) const {
    for (int64_t row = first / across_; row * across_ < end; ++row) {
      const int64_t left = std::max<int64_t>(first - row * across_, 0) * side_;
      const int64_t right = std::min((end - row * across_) * side_, out_.Width());
      for (int64_t y = row * side_; y < std::min((row + 1) * side_, out_.Height()); ++y)
        Complete(operands, y, left, right - left);
    }
  }

  // The transform is linear, so it can work on the nine taps when they are packed already.
  void PackWeights(const std::vector<float>& weights) {
    const int64_t size = matrixFloats_;
    std::vector<float> taps(9 * size);
    for (int64_t tap = 0; tap < 9; ++tap) {
      Pack(writing_, {weights.data() + tap, 9, 9 * in_.Channels()}, in_.Channels(), out_.Channels(), nullptr,
           taps.data() + tap * size);
    }
    const auto mix = [size](const std::array<float, 3>& shares, const float* in, int64_t step, float* out) {
      const auto [a, b, c] = shares;
      for (int64_t i = 0; i < size; ++i) out[i] = a * in[i] + b * in[step + i] + c * in[2 * step + i];
    };
    const std::vector<std::array<float, 3>> transform = WeightTransform(side_);
    std::vector<float> row(3 * size);
    float* out = matrices_.Data();
    for (const auto& down : transform) {
      for (int64_t x = 0; x < 3; ++x) mix(down, taps.data() + x * size, 3 * size, row.data() + x * size);
      for (const auto& across : transform) mix(across, row.data(), size, std::exchange(out, out + size));
    }
  }

  const KernelSet& reading_;
  const KernelSet& writing_;
  int64_t side_;
  int64_t places_;
  int64_t across_;
  int64_t matrixFloats_;
  AlignedFloats matrices_;
  Values bias_;
  std::vector<float> zeros_;
  int64_t block_ = 0;
  std::vector<int32_t> starts_;
};

}  // namespace

std::unique_ptr<Layer> PrepareWinograd(const Convolve& layer, const Problem& problem, int64_t side) {
  return std::make_unique<Winograd>(layer, problem, side);
}

}  // namespace MxBase::Layers
