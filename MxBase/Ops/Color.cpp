#include "MxBase/Ops/Color.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Ops/Builtins.h"
#include "MxBase/Ops/Cpu/PictureKernels.h"
#include "MxBase/Ops/CropResize.h"
#include "MxBase/Ops/OpenCv/PictureKernels.h"
#include "MxBase/Ops/Pictures.h"
#include "MxBase/Runtime/PixelLayout.h"

namespace MxBase {
namespace {

constexpr std::array<std::string_view, 3> kMatrixNames{"bt601", "bt709", "bt2020"};

ColorChange ChangeBetween(const PixelLayout& from, const PixelLayout& to) {
  if (to.yuv) return from.yuv ? ColorChange::None : ColorChange::RgbToYuv;
  if (from.yuv) return to.componentCount == 1 ? ColorChange::YuvToGray : ColorChange::YuvToRgb;
  return to.componentCount < from.componentCount ? ColorChange::RgbToGray : ColorChange::None;
}

std::vector<TensorDesc> InferOutputs(const OpProblem& problem) {
  const PixelFormat target = ColorTargetOf(problem);
  const bool yuv = LayoutOf(target).yuv || LayoutOf(PixelFormatNamed(problem.attributes.Text("from"))).yuv;
  const DataType type = yuv || problem.inputs.empty() ? DataType::UInt8 : problem.inputs[0].type;
  CheckPlanes(problem, problem.inputs.size(), type);
  CheckArithmeticType(problem.inputs[0]);
  std::vector<TensorDesc> outputs = ImageDesc{ColorSourceOf(problem).size, target}.Planes();
  for (TensorDesc& output : outputs) output.type = type;
  return outputs;
}

void RunReference(const OpProblem& problem, const Command& command) {
  const ImageDesc source = ColorSourceOf(problem);
  const PixelLayout& to = LayoutOf(ColorTargetOf(problem));
  const ColorReader reader(source, ColorTargetOf(problem), command.inputs);
  for (size_t c = 0; c < to.componentCount; ++c) {
    const ComponentLayout& component = to.components[c];
    const PictureView out(command.outputs[component.plane]);
    for (int top = 0; top < source.size.height; top += 1 << component.shiftY) {
      const int bottom = std::min(top + (1 << component.shiftY), source.size.height);
      for (int left = 0; left < source.size.width; left += 1 << component.shiftX) {
        const int right = std::min(left + (1 << component.shiftX), source.size.width);
        double sum = 0;
        for (int y = top; y < bottom; ++y) {
          for (int x = left; x < right; ++x) sum += reader.At(x, y)[c];
        }
        out.Set(0, top >> component.shiftY, component.ByteOf(left), sum / ((bottom - top) * (right - left)));
      }
    }
  }
}

}  // namespace

void CheckPlanes(const OpProblem& problem, size_t count, DataType type) {
  if (count == 0) Fail(ErrorCode::InvalidArgument, "it takes an input for each plane, not none");
  if (problem.inputs[0].shape.Rank() != 3) {
    Fail(ErrorCode::InvalidArgument, "a plane must be [rows,columns,channels], not {}", ToString(problem.inputs[0]));
  }
  CheckPictureSize(problem.inputs[0].shape[1], problem.inputs[0].shape[0]);
  const ImageDesc source = ColorSourceOf(problem);
  const std::vector<TensorDesc> planes = source.Planes();
  if (count != planes.size()) {
    Fail(ErrorCode::InvalidArgument, "{} takes {} input(s), one for each plane, not {}", ToString(source.format),
         planes.size(), count);
  }
  for (size_t i = 0; i < planes.size(); ++i) {
    const TensorDesc plane{planes[i].shape, type};
    if (problem.inputs[i] == plane) continue;
    Fail(ErrorCode::InvalidArgument, "plane {} of {} must be {}, not {}", i, ToString(source.format), ToString(plane),
         ToString(problem.inputs[i]));
  }
}

ColorReader::ColorReader(const ImageDesc& source, PixelFormat target, std::span<const Tensor> planes)
    : from_(LayoutOf(source.format)),
      rule_(ColorRuleOf<double>(source, target)),
      planes_(planes.begin(), planes.end()) {}

std::array<double, 3> ColorReader::At(int x, int y) const {
  std::array<double, 3> in{};
  for (size_t c = 0; c < in.size(); ++c) {
    const ComponentLayout& component = from_.components[std::min(c, from_.componentCount - 1)];
    in[c] = planes_[component.plane].Get(0, y >> component.shiftY, component.ByteOf(x));
  }
  return Convert(in);
}

std::array<double, 3> ColorReader::Convert(const std::array<double, 3>& in) const {
  const Components<double> out = rule_({in[0], in[1], in[2]});
  return {out.first, out.second, out.third};
}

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

template <typename Real>
ColorRule<Real> ColorRuleOf(const ImageDesc& source, PixelFormat target) {
  const auto real = [](double value) { return static_cast<Real>(value); };
  const auto [red, green, blue] = LumaWeights(source.matrix);
  const YuvToRgb yuv(source.matrix, source.range);
  return {ChangeBetween(LayoutOf(source.format), LayoutOf(target)),
          {real(red), real(green), real(blue)},
          real(yuv.lumaOffset),
          real(yuv.lumaGain),
          real(yuv.redV),
          real(yuv.greenU),
          real(yuv.greenV),
          real(yuv.blueU)};
}

template ColorRule<float> ColorRuleOf(const ImageDesc&, PixelFormat);
template ColorRule<double> ColorRuleOf(const ImageDesc&, PixelFormat);

std::array<double, 3> RgbToYuv(const std::array<double, 3>& rgb, ColorMatrix matrix, ColorRange range) {
  return ColorReader({{}, PixelFormat::Rgb, matrix, range}, PixelFormat::I444).Convert(rgb);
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

void AddColorOperators(OperatorRegistry& registry) {
  using enum Param::Type;
  std::vector<KernelVariant> variants;
#ifdef MXBASE_WITH_OPENCV
  variants.push_back(OpenCvColorVariant());
#endif
  variants.push_back(PlanarColorVariant());
  variants.push_back(Reference(&RunReference));
  registry.operators.push_back(
      {{"convert_color",
        "Converts a picture to another format, with one input and one output for each plane. Each pixel reads the "
        "chroma sample that covers it, and a chroma sample is written as the mean of its pixels. YUV is uint8; gray, "
        "RGB and BGR may also be float16 or float32.",
        {Param("from", Text, "The input's format.").OneOf(PixelFormatNames()).Required(),
         Param("to", Text, "The output's format.").OneOf(PixelFormatNames()).Required(),
         Param("matrix", Text, "The YUV matrix, which also weighs RGB into gray.")
             .OneOf({kMatrixNames.begin(), kMatrixNames.end()})
             .Default("bt601"),
         Param("range", Text, "Whether luma runs from 16 to 235 or from 0 to 255.")
             .OneOf({"limited", "full"})
             .Default("limited")}},
       &InferOutputs,
       std::move(variants)});
  for (Operator& op : CropOperators(registry.operators.back().schema)) registry.operators.push_back(std::move(op));
}

}  // namespace MxBase
