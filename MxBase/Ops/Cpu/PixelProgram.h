#pragma once

#include <string>
#include <vector>

#include "MxBase/Ops/Cpu/PixelChain.h"
#include "MxBase/Ops/Cpu/PixelRows.h"
#include "MxBase/Runtime/PixelLayout.h"

namespace MxBase {

/// The kernel of a PixelChain. It goes through the output row by row and reads only the input that this needs, so
/// nothing larger than a row lies between the decoded planes and the result.
class PixelProgram final : public RowKernel {
 public:
  /// Why no program can read such a picture, or nothing.
  static std::string Refusal(const ImageDesc& source);

  explicit PixelProgram(const PixelChain& chain);

  size_t WorkspaceBytes() const override;
  size_t RowAxis() const override { return chain_.channelsFirst ? 1 : 0; }
  RowRange RowsRead(size_t input, RowRange written) const override;
  void RunRows(const Command& command, RowRange written) const override;

  /// Takes the planes and the workspace from `command`, but writes to `output`, which has these strides.
  void RunInto(const Command& command, std::byte* output, const Shape& strides, RowRange written) const;

 private:
  class Pass;

  void PrepareColumns();
  void PrepareBorder();

  PixelChain chain_;
  /// 3 where RGB or BGR stays as it is, and else 1. Its bytes then pass as one wide gray row, which is faster to pick.
  size_t packed_;
  const PixelLayout& layout_;
  size_t channels_;
  size_t paddedWidth_;
  PixelRows::ColorRecipe recipe_;
  std::array<size_t, 3> sampledChannel_{};  ///< For each output channel.
  std::array<float, 3> gains_{};
  std::array<float, 3> biases_{};
  std::array<PixelRows::BytePicker, 3> pickers_;
  std::vector<int16_t> columnWeights_;  ///< Empty if no output lies between two columns.
  std::vector<Tap> rows_;
  std::vector<std::vector<std::byte>> borderRows_;  ///< A whole row of border for each output plane.
};

}  // namespace MxBase
