#pragma once

#include <array>
#include <memory>
#include <string>

#include "MxBase/Core/TensorDesc.h"
#include "MxBase/Ops/Layers/Descriptions.h"
#include "MxBase/Ops/Layers/KernelSet.h"
#include "MxBase/Runtime/Command.h"

namespace MxBase::Layers {

/// How a tensor of floats lies in memory.
struct Layout {
  Shape shape;
  Shape strides;

  /// The rest is for pictures with channels last and no gaps between their rows.
  int64_t Channels() const { return shape[1]; }
  int64_t Height() const { return shape[2]; }
  int64_t Width() const { return shape[3]; }
  int64_t PixelStep() const { return Width() > 1 ? strides[3] : strides[2]; }
  int64_t OffsetOf(int64_t y, int64_t x) const { return (y * Width() + x) * PixelStep(); }
  Picture At(const float* data) const { return {data, Height(), Width(), Channels(), PixelStep()}; }
};

/// The tensors that a layer is prepared for.
struct Problem {
  std::vector<Layout> inputs;
  Layout output;
  const KernelSet* kernels = nullptr;
  bool bf16 = false;
  /// It will be run on scattered parts of rows.
  bool sparse = false;
};

struct Operands {
  std::array<const float*, 2> inputs{};
  float* output = nullptr;
  /// As long as the layer asks for, and aligned to a cache line.
  float* scratch = nullptr;
};

/// Whole rows of an output, or for a sparse layer some columns of one row.
struct Part {
  int64_t top = 0;
  int64_t bottom = 0;
  int64_t left = 0;
  int64_t right = 0;
};

/// The rows that a window reads for those that it writes, with the padding.
inline RowRange RowsUnder(const Slide& y, RowRange written) {
  return {y.StartOf(written.begin), y.StartOf(written.end - 1) + y.Extent()};
}

/// A layer with its kernel chosen and its weights packed. Any number of threads may run it at once, and its results
/// do not depend on how the rows are shared out.
class Layer {
 public:
  struct Facts {
    std::string kernel;
    int64_t rows = 1;
    /// A part starts at a multiple of this.
    int64_t rowMultiple = 1;
    /// Whether it takes one picture of a batch at a time, and its rows are the picture's.
    bool onPictures = false;
    int64_t scratchFloats = 0;
    int64_t weightBytes = 0;
    /// Those of the plain version, and those that the kernel does.
    int64_t multiplyAdds = 0;
    int64_t multiplyAddsDone = 0;
  };

  virtual ~Layer() = default;
  virtual void Run(const Operands& operands, const Part& part) const = 0;
  /// For a layer on pictures. The result may reach into the padding.
  virtual RowRange RowsRead(size_t /*input*/, RowRange written) const { return written; }

  const Facts& About() const { return facts_; }

 protected:
  Facts facts_;
};

/// About how many times as long its kernel takes as one that was made for its shape.
double Slowness(const Convolve& layer);

/// Each picks a kernel by the shapes. Pictures must have channels last, and the rest their last axis unbroken; only
/// Map, Gather and MatMul's second input take any strides. Axes must have been gathered: Reduce works along the
/// middle one of three, and Softmax and TopIndices along the last of two.
std::unique_ptr<Layer> Prepare(const Convolve& layer, const Problem& problem);
std::unique_ptr<Layer> Prepare(const Pool& layer, const Problem& problem);
std::unique_ptr<Layer> Prepare(const Resize& layer, const Problem& problem);
std::unique_ptr<Layer> Prepare(const Map& layer, const Problem& problem);
std::unique_ptr<Layer> Prepare(const Reduce& layer, const Problem& problem);
std::unique_ptr<Layer> Prepare(const Softmax& layer, const Problem& problem);
std::unique_ptr<Layer> Prepare(const MatMul& layer, const Problem& problem);
std::unique_ptr<Layer> Prepare(const TopIndices& layer, const Problem& problem);
std::unique_ptr<Layer> Prepare(const Gather& layer, const Problem& problem);

}  // namespace MxBase::Layers
