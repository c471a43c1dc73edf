#pragma once

#include <array>

#include "MxBase/Ops/ColorFunctions.h"
#include "MxBase/Ops/Pictures.h"
#include "MxBase/Runtime/PixelLayout.h"

namespace MxBase {

/// How much red, green and blue make up luma.
std::array<double, 3> LumaWeights(ColorMatrix matrix);

/// With y = (Y - lumaOffset) lumaGain, u = U - 128 and v = V - 128:
/// R = y + redV v, G = y + greenU u + greenV v, and B = y + blueU u.
struct YuvToRgb {
  YuvToRgb(ColorMatrix matrix, ColorRange range);

  double lumaOffset;
  double lumaGain;
  double redV;
  double greenU;
  double greenV;
  double blueU;
};

/// For float and double.
template <typename Real>
ColorRule<Real> ColorRuleOf(const ImageDesc& source, PixelFormat target);

/// The samples that show `rgb` in a YUV picture.
std::array<double, 3> RgbToYuv(const std::array<double, 3>& rgb, ColorMatrix matrix, ColorRange range);

/// The convert_color that takes the planes of such a picture to another format.
OperatorDesc ConvertColorDesc(const ImageDesc& from, PixelFormat to);

/// The picture that a convert_color problem reads, and the format that it writes.
ImageDesc ColorSourceOf(const OpProblem& problem);
PixelFormat ColorTargetOf(const OpProblem& problem);

/// Throws unless the first `count` inputs are the planes of the format `from`, with elements of `type`.
void CheckPlanes(const OpProblem& problem, size_t count, DataType type);

/// The plain version of a conversion. It gives the target's components in PixelLayout's order, unrounded and unclipped.
class ColorReader {
 public:
  ColorReader(const ImageDesc& source, PixelFormat target, std::span<const Tensor> planes = {});

  std::array<double, 3> At(int x, int y) const;
  std::array<double, 3> Convert(const std::array<double, 3>& in) const;

 private:
  const PixelLayout& from_;
  ColorRule<double> rule_;
  std::vector<PictureView> planes_;
};

}  // namespace MxBase
