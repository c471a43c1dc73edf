#pragma once

#include "MxBase/Ops/ColorFunctions.h"
#include "MxBase/Ops/Gpu/Grid.h"
#include "MxBase/Ops/Gpu/Scalars.h"
#include "MxBase/Ops/SampleFunctions.h"

// The kernels of single operators, for pictures of any type and any number of channels.
namespace MxBase::Gpu {

struct Picture {
  uint8_t* data = nullptr;
  int64_t rowStride = 0;
  int width = 0;
  int height = 0;
  int channels = 0;
  Scalar type = Scalar::UInt8;

  MXBASE_HOST_DEVICE uint8_t* At(int x, int y, int channel) const {
    return data + y * rowStride + (int64_t{x} * channels + channel) * BytesOf(type);
  }
  MXBASE_HOST_DEVICE float Get(int x, int y, int channel) const { return Load<float>(type, At(x, y, channel)); }
};

struct Surround {
  static constexpr int kMostValues = 16;

  BorderMode mode = BorderMode::Constant;
  /// Later channels have the last.
  double values[kMostValues]{};

  MXBASE_HOST_DEVICE double Value(int channel) const { return values[Lesser(channel, kMostValues - 1)]; }
};

/// A Placement: crop, resize, pad or letterbox. It scales only uint8, float16 and float32.
struct PlaceJob {
  Picture input;
  Picture output;
  Region from;
  Region to;
  Interpolation interpolation = Interpolation::Bilinear;
  Surround border;

  Grid LaunchGrid() const { return Columns::Over(output.width, output.height, 1); }

  MXBASE_HOST_DEVICE void operator()(const Thread& at) const {
    const Columns mine(at, output.width, output.height);
    const int column = BorderIndex(border.mode, mine.x - to.x, to.width);
    for (int y = mine.top; y < mine.bottom; ++y) {
      const int row = BorderIndex(border.mode, y - to.y, to.height);
      if (column == kOutsidePicture || row == kOutsidePicture) {
        WriteBorder(mine.x, y);
      } else if (from.width == to.width && from.height == to.height) {
        for (int c = 0; c < output.channels; ++c)
          CopyElement(BytesOf(input.type), input.At(from.x + column, from.y + row, c), output.At(mine.x, y, c));
      } else {
        WriteScaled(mine.x, y, {from.width, to.width, column, interpolation},
                    {from.height, to.height, row, interpolation});
      }
    }
  }

  MXBASE_HOST_DEVICE void WriteBorder(int x, int y) const {
    for (int c = 0; c < output.channels; ++c) {
      if (output.type == Scalar::Int32) {
        StoreWhole(output.type, output.At(x, y, c), border.Value(c));
      } else {
        Store(output.type, output.At(x, y, c), static_cast<float>(border.Value(c)));
      }
    }
  }

  MXBASE_HOST_DEVICE void WriteScaled(int x, int y, const Footprint& columns, const Footprint& rows) const {
    for (int c = 0; c < output.channels; ++c) {
      float sum = -0.0F;  // Adding to it changes nothing, not even the sign of a zero.
      for (int row = rows.first; row <= rows.last; ++row) {
        float rowSum = -0.0F;
        for (int column = columns.first; column <= columns.last; ++column)
          rowSum += columns.Share<float>(column) * input.Get(from.x + column, from.y + row, c);
        sum += rows.Share<float>(row) * rowSum;
      }
      Store(output.type, output.At(x, y, c), sum);
    }
  }
};

struct WarpJob {
  Picture input;
  Picture output;
  double toInput[9]{};
  bool perspective = false;
  bool nearest = false;
  Surround border;

  Grid LaunchGrid() const { return Columns::Over(output.width, output.height, 1); }

  MXBASE_HOST_DEVICE void operator()(const Thread& at) const {
    const Columns mine(at, output.width, output.height);
    for (int y = mine.top; y < mine.bottom; ++y) {
      const auto across =
          WarpTap<float>(WarpPosition(toInput, perspective, nearest, 0, mine.x, y), input.width, border.mode);
      const auto down =
          WarpTap<float>(WarpPosition(toInput, perspective, nearest, 1, mine.x, y), input.height, border.mode);
      for (int c = 0; c < output.channels; ++c) {
        const float value = Mix(down, [&](int row) {
          return Mix(across, [&](int column) {
            const bool outside = column == kOutsidePicture || row == kOutsidePicture;
            return outside ? static_cast<float>(border.Value(c)) : input.Get(column, row, c);
          });
        });
        Store(output.type, output.At(mine.x, y, c), value);
      }
    }
  }
};

/// One component of a picture: pixel x, y has it `(x >> shiftX) * step` bytes into row `y >> shiftY`.
struct ComponentView {
  uint8_t* data = nullptr;
  int64_t rowStride = 0;
  int step = 1;
  int16_t shiftX = 0;
  int16_t shiftY = 0;

  MXBASE_HOST_DEVICE uint8_t* At(int x, int y) const { return data + (y >> shiftY) * rowStride + (x >> shiftX) * step; }
};

/// convert_color between any formats. Each thread writes samples of one component.
struct ColorJob {
  ComponentView inputs[3];
  ComponentView outputs[3];
  int outputCount = 0;
  int width = 0;
  int height = 0;
  Scalar type = Scalar::UInt8;
  ColorRule<float> rule;

  Grid LaunchGrid() const { return Columns::Over(width, height, outputCount); }

  MXBASE_HOST_DEVICE void operator()(const Thread& at) const {
    const ComponentView& output = outputs[at.block.z];
    const Columns mine(at, ((width - 1) >> output.shiftX) + 1, ((height - 1) >> output.shiftY) + 1);
    const int left = mine.x << output.shiftX;
    const int right = Lesser(left + (1 << output.shiftX), width);
    for (int row = mine.top; row < mine.bottom; ++row) {
      const int top = row << output.shiftY;
      const int bottom = Lesser(top + (1 << output.shiftY), height);
      float sum = 0;
      for (int y = top; y < bottom; ++y) {
        for (int x = left; x < right; ++x) sum += rule({Get(0, x, y), Get(1, x, y), Get(2, x, y)})[at.block.z];
      }
      Store(type, output.At(left, top), sum / static_cast<float>((bottom - top) * (right - left)));
    }
  }

  MXBASE_HOST_DEVICE float Get(int component, int x, int y) const {
    return Load<float>(type, inputs[component].At(x, y));
  }
};

}  // namespace MxBase::Gpu
