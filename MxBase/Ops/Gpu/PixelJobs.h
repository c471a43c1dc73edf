#pragma once

#include "MxBase/Ops/Gpu/PictureJobs.h"

// The kernels of a PixelChain: from the planes of a uint8 picture to a model's input, in one pass.
namespace MxBase::Gpu {

/// Red, green and blue, or gray first.
using Levels = Components<float>;

struct Planes {
  ComponentView components[3];
};

/// One output picture. Its channels are side by side or in planes.
struct Canvas {
  uint8_t* data = nullptr;
  int64_t rowStride = 0;
  int64_t channelStride = 0;
};

/// What is the same for all pictures of a launch. Levels are rounded where the separate operators would round them.
struct PixelRecipe {
  ColorRule<float> color;
  Interpolation interpolation = Interpolation::Bilinear;
  int width = 0;
  int height = 0;
  int channels = 0;
  int pixelStride = 0;
  bool blueFirst = false;
  bool toFloat = false;
  Levels border;
  // These two are in the order of the output's channels.
  Components<float> gains;
  Components<float> biases;

  MXBASE_HOST_DEVICE Levels Read(const Planes& planes, int x, int y) const {
    const auto level = [&](int component) { return static_cast<float>(*planes.components[component].At(x, y)); };
    return Rounded(color({level(0), level(1), level(2)}));
  }

  MXBASE_HOST_DEVICE void Write(const Canvas& canvas, int x, int y, const Levels& levels) const {
    const Levels ordered = blueFirst ? Levels{levels.third, levels.second, levels.first} : levels;
    uint8_t* at = canvas.data + y * canvas.rowStride + x * pixelStride;
    MXBASE_UNROLL
    for (int c = 0; c < 3; ++c, at += canvas.channelStride) {
      if (c == channels) break;
      if (toFloat) {
        *reinterpret_cast<float*>(at) = ordered[c] * gains[c] + biases[c];
      } else {
        *at = static_cast<uint8_t>(ordered[c]);
      }
    }
  }

  /// Writes a thread's pixels of a canvas on which `from` of the picture is scaled onto `to`.
  MXBASE_HOST_DEVICE void Place(const Columns& mine, const Planes& planes, const Region& from, const Region& to,
                                const Canvas& canvas) const {
    const int column = mine.x - to.x;
    const bool inside = column >= 0 && column < to.width;
    const bool nearest = interpolation == Interpolation::Nearest;
    const bool hasTaps = nearest || interpolation == Interpolation::Bilinear;
    const auto across = inside ? TapAt<float>(from.x, from.width, to.width, column, nearest) : BasicTap<float>{};
    for (int y = mine.top; y < mine.bottom; ++y) {
      const int row = y - to.y;
      Levels levels = border;
      if (inside && row >= 0 && row < to.height) {
        levels = hasTaps ? Sample(planes, across, TapAt<float>(from.y, from.height, to.height, row, nearest))
                         : Average(planes, from, {from.width, to.width, column, interpolation},
                                   {from.height, to.height, row, interpolation});
      }
      Write(canvas, mine.x, y, levels);
    }
  }

  MXBASE_HOST_DEVICE Levels Sample(const Planes& planes, const BasicTap<float>& across,
                                   const BasicTap<float>& down) const {
    if (across.weight == 0 && down.weight == 0) return Read(planes, across.first, down.first);
    const Levels above =
        Between(Read(planes, across.first, down.first), Read(planes, across.second, down.first), across.weight);
    const Levels below =
        Between(Read(planes, across.first, down.second), Read(planes, across.second, down.second), across.weight);
    return Rounded(Between(above, below, down.weight));
  }

  MXBASE_HOST_DEVICE Levels Average(const Planes& planes, const Region& from, const Footprint& columns,
                                    const Footprint& rows) const {
    Levels sum;
    for (int row = rows.first; row <= rows.last; ++row) {
      Levels rowSum;
      for (int column = columns.first; column <= columns.last; ++column)
        rowSum = Added(rowSum, Read(planes, from.x + column, from.y + row), static_cast<float>(columns.Weight(column)));
      sum = Added(sum, rowSum, rows.Share<float>(row));
    }
    return Rounded(Added({}, sum, 1 / static_cast<float>(columns.total)));
  }

  MXBASE_HOST_DEVICE static Levels Rounded(const Levels& levels) {
    return {RoundedToByte(levels.first), RoundedToByte(levels.second), RoundedToByte(levels.third)};
  }

  MXBASE_HOST_DEVICE static Levels Added(const Levels& sum, const Levels& more, float weight) {
    return {std::fma(more.first, weight, sum.first), std::fma(more.second, weight, sum.second),
            std::fma(more.third, weight, sum.third)};
  }

  MXBASE_HOST_DEVICE static Levels Between(const Levels& a, const Levels& b, float weight) {
    return Added(a, Added(b, a, -1), weight);
  }
};

/// The same chain on each of several pictures.
struct FramesJob {
  /// A kernel's arguments have 4 KB.
  static constexpr int kMostFrames = 32;

  struct Frame {
    Planes planes;
    Canvas canvas;
  };

  PixelRecipe recipe;
  Region from;
  Region to;
  int count = 0;
  Frame frames[kMostFrames];

  Grid LaunchGrid() const { return Columns::Over(recipe.width, recipe.height, count); }

  MXBASE_HOST_DEVICE void operator()(const Thread& at) const {
    const Columns mine(at, recipe.width, recipe.height);
    const Frame& frame = frames[at.block.z];
    if (!mine.Empty()) recipe.Place(mine, frame.planes, from, to, frame.canvas);
  }
};

/// crop_resize and crop_warp. The boxes or matrices are read on the GPU, so nothing waits for them.
struct CropsJob {
  enum class Fit { Stretch, Letterbox, Warp };

  PixelRecipe recipe;
  Planes planes;
  int sourceWidth = 0;
  int sourceHeight = 0;
  Fit fit = Fit::Stretch;
  LetterboxRule letterbox;
  int count = 0;
  const uint8_t* boxes = nullptr;
  int64_t boxStride = 0;
  Canvas firstCrop;
  int64_t cropStride = 0;

  Grid LaunchGrid() const { return Columns::Over(recipe.width, recipe.height, count); }

  MXBASE_HOST_DEVICE void operator()(const Thread& at) const {
    const Columns mine(at, recipe.width, recipe.height);
    if (mine.Empty()) return;
    const auto* box = reinterpret_cast<const float*>(boxes + at.block.z * boxStride);
    const Canvas canvas{firstCrop.data + at.block.z * cropStride, firstCrop.rowStride, firstCrop.channelStride};
    if (fit == Fit::Warp) {
      for (int y = mine.top; y < mine.bottom; ++y) recipe.Write(canvas, mine.x, y, Warped(box, mine.x, y));
      return;
    }
    const Region from = PixelsOfBox(box[0], box[1], box[2], box[3], sourceWidth, sourceHeight);
    if (from.width == 0) {
      for (int y = mine.top; y < mine.bottom; ++y) recipe.Write(canvas, mine.x, y, {});
      return;
    }
    const Region to = fit == Fit::Letterbox ? letterbox.Fit(from.width, from.height, recipe.width, recipe.height)
                                            : Region{0, 0, recipe.width, recipe.height};
    recipe.Place(mine, planes, from, to, canvas);
  }

  MXBASE_HOST_DEVICE Levels Warped(const float* matrix, int x, int y) const {
    Levels sum = recipe.border;
    VisitAround(matrix, x, y, sourceWidth, sourceHeight, [&](int column, int row, double weight) {
      const Levels aboveBorder = PixelRecipe::Added(recipe.Read(planes, column, row), recipe.border, -1);
      sum = PixelRecipe::Added(sum, aboveBorder, static_cast<float>(weight));
    });
    return PixelRecipe::Rounded(sum);
  }
};

}  // namespace MxBase::Gpu
