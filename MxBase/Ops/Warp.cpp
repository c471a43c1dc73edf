#include "MxBase/Ops/Warp.h"

#include <algorithm>
#include <cmath>

#include "MxBase/Core/Fail.h"
#include "MxBase/Ops/Builtins.h"
#include "MxBase/Ops/OpenCv/PictureKernels.h"
#include "MxBase/Ops/Resample.h"

namespace MxBase {
namespace {

using enum Param::Type;
using Matrix = std::array<double, 9>;

Matrix Inverse(const Matrix& m, const Value::Numbers& given) {
  Matrix inverse{m[4] * m[8] - m[5] * m[7], m[2] * m[7] - m[1] * m[8], m[1] * m[5] - m[2] * m[4],
                 m[5] * m[6] - m[3] * m[8], m[0] * m[8] - m[2] * m[6], m[2] * m[3] - m[0] * m[5],
                 m[3] * m[7] - m[4] * m[6], m[1] * m[6] - m[0] * m[7], m[0] * m[4] - m[1] * m[3]};
  const double determinant = m[0] * inverse[0] + m[1] * inverse[3] + m[2] * inverse[6];
  for (double& entry : inverse) {
    entry /= determinant;
    if (!(std::abs(entry) < 1e100)) {
      Fail(ErrorCode::InvalidArgument, "'transform' must have an inverse, but {} has none", Value(given).ToString());
    }
  }
  return inverse;
}

void RunReference(const OpProblem& problem, const Command& command) {
  const Warp warp = WarpOf(problem);
  const PictureView in(command.inputs[0]);
  PictureView(command.outputs[0]).Fill([&](int x, int y, int c) {
    const auto tap = [&](int axis, int length) {
      const double position = WarpPosition(warp.toInput.data(), warp.perspective, warp.nearest, axis, x, y);
      return WarpTap<double>(position, length, warp.border.mode);
    };
    const Tap across = tap(0, in.width);
    return Mix(tap(1, in.height),
               [&](int row) { return Mix(across, [&](int column) { return in.Get(column, row, c, warp.border); }); });
  });
}

std::vector<TensorDesc> InferOutputs(const OpProblem& problem) {
  const TensorDesc& input = OnlyPixels(problem);
  WarpOf(problem);
  const bool sized = problem.attributes.Has("width") || problem.attributes.Has("height") || !problem.outputs.empty();
  return {sized ? SizedOutput(problem, input) : input};
}

// A Mapping has pixel centers at halves.
Mapping AffineMapping(const OpProblem& problem) {
  const Matrix m = WarpOf(problem).toInput;
  const Mapping toOutput = Mapping{m[0], m[1], m[2], m[3], m[4], m[5]}.Inverse();
  return Mapping{.dx = -0.5, .dy = -0.5}.Then(toOutput).Then({.dx = 0.5, .dy = 0.5});
}

Operator WarpOperator(const char* name, const char* summary, size_t entries) {
  std::vector<KernelVariant> variants;
#ifdef MXBASE_WITH_OPENCV
  variants.push_back(OpenCvWarpVariant());
#endif
  variants.push_back(Reference(&RunReference));
  return {{name,
           summary,
           {Param("transform", Numbers,
                  "The matrix from input to output, row by row. Pixel centers lie at whole numbers, as in OpenCV.")
                .Items(entries, entries)
                .Required(),
            Param("inverse", Flag, "Whether `transform` leads from output to input instead.").Default(false),
            SideParam("width", "The output's width; by default the input's."),
            SideParam("height", "The output's height; by default the input's."),
            Param("interpolation", Text, "How to sample. `bilinear` rounds positions to 1/32 of a pixel.")
                .OneOf({"bilinear", "nearest"})
                .Default("bilinear"),
            BorderParam("constant"), BorderValueParam()}},
          &InferOutputs,
          std::move(variants)};
}

}  // namespace

Warp WarpOf(const OpProblem& problem) {
  const Params& attributes = problem.attributes;
  const Value::Numbers& given = attributes.Numbers("transform");
  Matrix matrix{0, 0, 0, 0, 0, 0, 0, 0, 1};
  std::ranges::copy(given, matrix.begin());
  const Matrix inverse = Inverse(matrix, given);
  return {attributes.Flag("inverse") ? matrix : inverse, given.size() == matrix.size(),
          attributes.Text("interpolation") == "nearest", BorderOf(problem)};
}

void AddWarpOperators(OperatorRegistry& registry) {
  registry.operators.push_back(
      WarpOperator("warp_affine", "Turns, scales, shears and shifts a picture by a 2x3 matrix.", 6));
  registry.operators.back().mapping = &AffineMapping;
  registry.operators.push_back(WarpOperator("warp_perspective", "Projects a picture through a 3x3 matrix.", 9));
  registry.operators.back().bendsLines = true;
}

}  // namespace MxBase
