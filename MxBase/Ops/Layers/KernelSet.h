#pragma once

#include <cstdint>
#include <span>

#include "MxBase/Ops/Layers/Function.h"

// The inner loops of the layers. Channels are last in memory, and all steps count floats.
namespace MxBase::Layers {

/// What happens to sums before they are stored. The pointers are those of the first pixel.
struct Ending {
  float* out = nullptr;
  int64_t outStep = 0;
  const float* addend = nullptr;
  int64_t addendStep = 0;
  bool addsFirst = false;
  Function activation;
};

/// Every tile of a product has a number of pixels that divides this.
constexpr int64_t kPixelMultiple = 24;

/// Pixels times a packed matrix. A pixel's values lie in several runs of one length.
struct Product {
  const float* in = nullptr;
  /// Where each pixel starts. The list is filled up to kPixelMultiple; entries past `pixels` are ignored.
  const int32_t* starts = nullptr;
  int64_t pixels = 0;
  const int32_t* runStarts = nullptr;
  int64_t runs = 1;
  int64_t runLength = 0;
  const float* matrix = nullptr;
  int64_t channels = 0;
  Ending ending;
  /// The matrix is too large to have stayed in a near cache.
  bool farWeights = false;
};

struct Picture {
  const float* data = nullptr;
  int64_t height = 0;
  int64_t width = 0;
  int64_t channels = 0;
  int64_t step = 0;
};

/// A window that moves along a part of one output row.
struct Sweep {
  Picture in;
  Slide y;
  Slide x;
  int64_t row = 0;
  int64_t left = 0;
  int64_t right = 0;
  /// The bias, and then [y, x, channels].
  const float* weights = nullptr;
  Ending ending;
};

/// Some tiles of a picture, in reading order, and their transforms: a plane of [tiles, channels] for each place.
struct Tiles {
  Picture picture;
  int64_t first = 0;
  int64_t count = 0;
  float* planes = nullptr;
  int64_t planeStep = 0;
};

/// Rows of elements.
template <typename Float>
struct Strided {
  Float* data = nullptr;
  int64_t rowStep = 0;
  int64_t step = 0;
};

struct Elements {
  Function function;
  int64_t rows = 0;
  int64_t length = 0;
  Strided<const float> a;
  Strided<const float> b;
  Strided<float> out;
};

/// The kernels for one instruction set. None handles part of a vector: the last overlaps the one before, so there
/// must be at least `lanes` channels, and no output may share memory with an input.
struct KernelSet {
  const char* name;
  int64_t lanes;
  /// The vectors of channels in a panel of a packed matrix. The last panel may have one more.
  int64_t panelVectors;
  const KernelSet* narrower;

  void (*multiply)(const Product&);
  /// For one channel with no addend, and one run of whole vectors.
  void (*multiplyByColumn)(const Product&);
  void (*depthwise)(const Sweep&);
  void (*pool)(const Sweep&, Reduction);
  /// The two halves of Winograd's 3x3 convolution, for tiles with a side of 2 or 4. `zeros` is a pixel of padding.
  void (*spread)(const Tiles&, int64_t side, const float* zeros);
  void (*collect)(const Tiles&, int64_t side, const float* bias, const Ending&);
  /// Applies a smooth activation to `out` in place, and then adds the addend. The kernels above take only the others:
  /// these have more constants than a tile leaves registers, and are a quarter faster in a loop of their own.
  void (*bend)(const Ending&, int64_t pixels, int64_t channels);
  /// These two take any length.
  void (*map)(const Elements&);
  float (*reduceRow)(Reduction, const float* in, int64_t length);
  void (*softmax)(const Elements&);
  void (*reduceColumns)(Reduction, const float* in, int64_t rows, int64_t rowStep, int64_t columns, float* out);
  /// `corners` are the upper left, upper right, lower left and lower right.
  void (*blend)(const float* const* corners, float down, float across, int64_t channels, float* out);

  /// Null without bf16. Of each two vectors, `pair` makes one whose words hold a bf16 of each.
  void (*pair)(const float* in, int64_t pixels, int64_t step, int64_t channels, float* out);
  void (*multiplyPairs)(const Product&);

  /// The widest set, from this one down, that can do so many channels.
  const KernelSet& For(int64_t channels) const { return channels >= lanes ? *this : narrower->For(channels); }
};

/// Those that this CPU can run, the fastest first.
std::span<const KernelSet* const> KernelSets();
/// The first, unless MXBASE_INSTRUCTIONS names another.
const KernelSet& ChosenKernels();
/// Intel's cores take as long for a bf16 product as for its two in fp32.
bool Bf16IsFaster();

}  // namespace MxBase::Layers
