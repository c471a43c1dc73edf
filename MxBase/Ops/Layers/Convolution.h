#pragma once

#include "MxBase/Ops/Layers/Layer.h"
#include "MxBase/Ops/Layers/Packing.h"

namespace MxBase::Layers {

/// What the kernels for convolutions share.
class Convolution : public Layer {
 public:
  RowRange RowsRead(size_t input, RowRange written) const final {
    return input > 0 ? written : RowRange{y_.StartOf(written.begin), y_.StartOf(written.end - 1) + y_.Extent()};
  }

 protected:
  Convolution(const Convolve& layer, const Problem& problem);
  Ending EndingAt(const Operands& operands, int64_t y, int64_t x) const;

  Slide y_;
  Slide x_;
  Layout in_;
  Layout out_;

 private:
  Ending ending_;
};

std::unique_ptr<Layer> PrepareDirect(const Convolve& layer, const Problem& problem);
std::unique_ptr<Layer> PrepareDepthwise(const Convolve& layer, const Problem& problem);
/// For a 3x3 window that keeps the size, in tiles with a `side` of 2 or 4.
std::unique_ptr<Layer> PrepareWinograd(const Convolve& layer, const Problem& problem, int64_t side);

}  // namespace MxBase::Layers
