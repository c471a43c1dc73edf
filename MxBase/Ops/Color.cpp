#include "MxBase/Ops/Color.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Ops/Builtins.h"
#include "MxBase/Ops/Cpu/PixelChain.h"
#include "MxBase/Runtime/Elements.h"
#include "MxBase/Runtime/PixelLayout.h"

namespace MxBase {
namespace {

constexpr std::array<std::string_view, 3> kMatrixNames{"bt601", "bt709", "bt2020"};

std::vector<TensorDesc> InferOutputs(const OpProblem& problem) {
  if (problem.inputs.empty() || problem.inputs[0].shape.Rank() != 3) {
    Fail(ErrorCode::InvalidArgument, "each input must be a plane of [rows,columns,channels]");
  }
  CheckPictureSize(problem.inputs[0].shape[1], problem.inputs[0].shape[0]);
  const ImageDesc source = ColorSourceOf(problem);
  const std::vector<TensorDesc> planes = source.Planes();
  if (problem.inputs.size() != planes.size()) {
    Fail(ErrorCode::InvalidArgument, "{} takes {} input(s), one for each plane, not {}", ToString(source.format),
         planes.size(), problem.inputs.size());
  }
  for (size_t i = 0; i < planes.size(); ++i) {
    if (problem.inputs[i] == planes[i]) continue;
    Fail(ErrorCode::InvalidArgument, "plane {} of {} must be {}, not {}", i, ToString(source.format),
         ToString(planes[i]), ToString(problem.inputs[i]));
  }
  return ImageDesc{source.size, ColorTargetOf(problem)}.Planes();
}

void RunReference(const OpProblem& problem, const Command& command) {
  const ImageDesc source = ColorSourceOf(problem);
  const PixelLayout& from = LayoutOf(source.format);
  const PixelLayout& to = LayoutOf(ColorTargetOf(problem));
  const YuvToRgb yuv(source.matrix, source.range);
  const std::array<double, 3> weights = LumaWeights(source.matrix);
  for (int y = 0; y < source.size.height; ++y) {
    auto* out = Row<uint8_t>(command.outputs[0], y);
    for (int x = 0; x < source.size.width; ++x) {
      std::array<double, 3> in{};
      for (size_t c = 0; c < in.size(); ++c) {
        const ComponentLayout& component = from.components[std::min(c, from.componentCount - 1)];
        in[c] = Row<uint8_t>(command.inputs[component.plane], y >> component.shiftY)[component.ByteOf(x)];
      }
      std::array<double, 3> rgb = in;
      double gray = weights[0] * in[0] + weights[1] * in[1] + weights[2] * in[2];
      if (from.yuv) {
        gray = (in[0] - yuv.lumaOffset) * yuv.lumaGain;
        const double u = in[1] - 128;
        const double v = in[2] - 128;
        rgb = {gray + yuv.redV * v, gray + yuv.greenU * u + yuv.greenV * v, gray + yuv.blueU * u};
      }
      for (size_t c = 0; c < to.componentCount; ++c) {
        out[to.components[c].ByteOf(x)] = SaturateTo<uint8_t>(to.componentCount == 1 ? gray : rgb[c]);
      }
    }
  }
}

}  // namespace

std::array<double, 3> LumaWeights(ColorMatrix matrix) {
  constexpr std::array<std::array<double, 3>, 3> kWeights{
      {{0.299, 0.587, 0.114}, {0.2126, 0.7152, 0.0722}, {0.2627, 0.6780, 0.0593}}};
  return kWeights.at(static_cast<size_t>(matrix));
}

YuvToRgb::YuvToRgb(ColorMatrix matrix, ColorRange range) {
  const auto [red, green, blue] = LumaWeights(matrix);
  const bool limited = range == ColorRange::Limited;
  const double chromaGain = limited ? 255.0 / 224 : 1;
  lumaOffset = limited ? 16 : 0;
  lumaGain = limited ? 255.0 / 219 : 1;
  redV = 2 * (1 - red) * chromaGain;
  blueU = 2 * (1 - blue) * chromaGain;
  greenU = -blueU * blue / green;
  greenV = -redV * red / green;
}

std::array<double, 3> RgbToYuv(const std::array<double, 3>& rgb, ColorMatrix matrix, ColorRange range) {
  const YuvToRgb yuv(matrix, range);
  const std::array<double, 3> weights = LumaWeights(matrix);
  const double gray = weights[0] * rgb[0] + weights[1] * rgb[1] + weights[2] * rgb[2];
  return {gray / yuv.lumaGain + yuv.lumaOffset, (rgb[2] - gray) / yuv.blueU + 128, (rgb[0] - gray) / yuv.redV + 128};
}

OperatorDesc ConvertColorDesc(const ImageDesc& from, PixelFormat to) {
  OperatorDesc desc("convert_color", {{"from", ToString(from.format)},
                                      {"to", ToString(to)},
                                      {"matrix", kMatrixNames.at(static_cast<size_t>(from.matrix))},
                                      {"range", from.range == ColorRange::Full ? "full" : "limited"}});
  for (const TensorDesc& plane : from.Planes()) desc.AddInputTensorDesc(plane.shape, plane.type);
  return desc;
}

ImageDesc ColorSourceOf(const OpProblem& problem) {
  const Params& attributes = problem.attributes;
  return {SizeOfPicture(problem.inputs[0]), PixelFormatNamed(attributes.Text("from")),
          static_cast<ColorMatrix>(std::ranges::find(kMatrixNames, attributes.Text("matrix")) - kMatrixNames.begin()),
          attributes.Text("range") == "full" ? ColorRange::Full : ColorRange::Limited};
}

PixelFormat ColorTargetOf(const OpProblem& problem) {
  return PixelFormatNamed(problem.attributes.Text("to"));
}

Operator ConvertColorOperator() {
  using enum Param::Type;
  return {{"convert_color",
           "Converts a picture, given as one uint8 input for each plane, to gray, RGB or BGR. Each pixel takes the "
           "chroma sample that covers it.",
           {Param("from", Text, "The input's format.").OneOf(PixelFormatNames()).Required(),
            Param("to", Text, "The output's format.").OneOf({"gray", "rgb", "bgr"}).Required(),
            Param("matrix", Text, "The YUV matrix, which also weighs RGB into gray.")
                .OneOf({kMatrixNames.begin(), kMatrixNames.end()})
                .Default("bt601"),
            Param("range", Text, "Whether luma runs from 16 to 235 or from 0 to 255.")
                .OneOf({"limited", "full"})
                .Default("limited")}},
          &InferOutputs,
          {PixelChainVariant(), Reference(&RunReference)}};
}

}  // namespace MxBase
