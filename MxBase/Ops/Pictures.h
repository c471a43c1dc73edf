#pragma once

#include <vector>

#include "MxBase/Ops/SampleFunctions.h"
#include "MxBase/SingleOp/Operator.h"

// What the operators on pictures share.
namespace MxBase {

/// What lies outside a picture.
struct Border {
  using Mode = BorderMode;
  /// Stands for `value` in place of a row or column.
  static constexpr int kOutside = kOutsidePicture;

  Mode mode = Mode::Constant;
  std::vector<double> value{};  ///< One for each channel, rounded to the picture's type.

  /// Which of `length` rows or columns shows at `position`.
  int Index(int position, int length) const { return BorderIndex(mode, position, length); }
};

/// From the attributes `border` and `value`, where the operator has them.
Border BorderOf(const OpProblem& problem);
Param BorderParam(const char* fallback);
Param BorderValueParam();
Param SideParam(const char* name, const char* help);

/// As OnlyPicture, for uint8, float16 and float32 alone.
const TensorDesc& OnlyPixels(const OpProblem& problem);
/// Throws unless there are `count` inputs and all are pictures.
void CheckPictures(const OpProblem& problem, size_t count);

inline size_t PixelBytes(const TensorDesc& picture) {
  return static_cast<size_t>(picture.shape[2]) * SizeOf(picture.type);
}

/// `count` pixels of one color, as elements of `type`.
std::vector<uint8_t> SolidRow(const std::vector<double>& color, DataType type, size_t count);

/// The rows of a tensor, found without going back to it.
struct RowView {
  RowView() = default;
  explicit RowView(const Tensor& tensor) : data(tensor.Data<uint8_t>()), stride(tensor.ByteStrides()[0]) {}

  uint8_t* operator[](int64_t y) const { return data + y * stride; }

  uint8_t* data = nullptr;
  int64_t stride = 0;
};

/// A picture of any type as doubles, for reference kernels.
class PictureView {
 public:
  explicit PictureView(const Tensor& picture);

  double Get(int x, int y, int channel) const;
  /// Either index may be Border::kOutside.
  double Get(int x, int y, int channel, const Border& border) const {
    return x == Border::kOutside || y == Border::kOutside ? border.value[channel] : Get(x, y, channel);
  }
  void Set(int x, int y, int channel, double value) const;

  /// Sets every element to `function(x, y, channel)`.
  template <typename Function>
  void Fill(const Function& function) const {
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        for (int c = 0; c < channels; ++c) Set(x, y, c, function(x, y, c));
      }
    }
  }

  int width;
  int height;
  int channels;

 private:
  RowView rows_;
  DataType type_;
};

/// A kernel that can write any band of its output's rows.
class RowKernel : public Kernel {
 public:
  Locality GetLocality() const override { return Locality::Rows; }
  void Run(const Command& command) const final { RunRows(command, {0, command.outputs[0].GetShape()[RowAxis()]}); }
  void RunRows(const Command& command, RowRange written) const override = 0;
};

}  // namespace MxBase
