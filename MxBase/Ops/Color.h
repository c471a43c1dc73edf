#pragma once

#include <array>

#include "MxBase/Runtime/Image.h"
#include "MxBase/SingleOp/Operator.h"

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

/// The samples that show `rgb` in a YUV picture.
std::array<double, 3> RgbToYuv(const std::array<double, 3>& rgb, ColorMatrix matrix, ColorRange range);

/// The convert_color that takes the planes of such a picture to gray, RGB or BGR.
OperatorDesc ConvertColorDesc(const ImageDesc& from, PixelFormat to);

/// The picture that a convert_color problem reads, and the format that it writes.
ImageDesc ColorSourceOf(const OpProblem& problem);
PixelFormat ColorTargetOf(const OpProblem& problem);

}  // namespace MxBase
