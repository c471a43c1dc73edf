#pragma once

#include "MxBase/Ops/Layers/Layer.h"
#include "MxBase/Ops/Layers/Packing.h"

namespace MxBase::Layers {

/// So many stay in a core's own cache while a layer runs.
constexpr int64_t kNearWeightBytes = 128 << 10;

/// What the kernels for convolutions share.
class Convolution : public Layer {
 public:
  RowRange RowsRead(size_t input, RowRange written) const final { return input > 0 ? written : RowsUnder(y_, written); }

 protected:
  Convolution(const Convolve& layer, const Problem& problem);
  /// The part of the ending that the kernel does, for the pixels from there on.
  Ending EndingAt(const Operands& operands, int64_t y, int64_t x) const;
  /// The rest of it. Call it while the pixels are in the nearest cache.
  void Complete(const Operands& operands, int64_t y, int64_t x, int64_t pixels) const;

  Slide y_;
  Slide x_;
  Layout in_;
  Layout out_;

 private:
  Ending WholeEndingAt(const Operands& operands, int64_t y, int64_t x) const;

  Ending ending_;
  decltype(KernelSet::bend) bend_;
};

std::unique_ptr<Layer> PrepareDirect(const Convolve& layer, const Problem& problem);
std::unique_ptr<Layer> PrepareDepthwise(const Convolve& layer, const Problem& problem);
/// For a 3x3 window that keeps the size, in tiles with a `side` of 2 or 4.
std::unique_ptr<Layer> PrepareWinograd(const Convolve& layer, const Problem& problem, int64_t side);

}  // namespace MxBase::Layers
