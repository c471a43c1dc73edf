#include "MxBase/Ops/Resample.h"

#include <algorithm>
#include <cmath>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Ops/Builtins.h"
#include "MxBase/Ops/Cpu/PixelChain.h"
#include "MxBase/Runtime/Elements.h"

namespace MxBase {
namespace {

using enum Param::Type;

Rect Whole(const TensorDesc& picture) {
  const Size size = SizeOfPicture(picture);
  return {0, 0, size.width, size.height};
}

Rect CropRect(const Params& attributes) {
  return {attributes.Int("x"), attributes.Int("y"), attributes.Int("width"), attributes.Int("height")};
}

Rect LetterboxRect(const OpProblem& problem) {
  const Params& attributes = problem.attributes;
  const Size in = SizeOfPicture(problem.inputs[0]);
  const Size out = SizeOfPicture(problem.outputs[0]);
  const double shownWidth = in.width * attributes.Number("pixel_aspect");
  const double scale = std::min(out.width / shownWidth, static_cast<double>(out.height) / in.height);
  // The small bias keeps a side that fits exactly from losing a pixel to rounding error.
  const double bias = attributes.Text("rounding") == "down" ? 1e-6 : 0.5;
  const int width = std::clamp(static_cast<int>(shownWidth * scale + bias), 1, out.width);
  const int height = std::clamp(static_cast<int>(in.height * scale + bias), 1, out.height);
  if (attributes.Text("align") == "top_left") return {0, 0, width, height};
  return {(out.width - width) / 2, (out.height - height) / 2, width, height};
}

template <typename T>
void Resample(const Placement& placement, const Tensor& input, const Tensor& output) {
  const Rect& to = placement.to;
  const std::vector<Tap> columns = TapsFor(placement.from.x, placement.from.width, to.width, placement.nearest);
  const std::vector<Tap> rows = TapsFor(placement.from.y, placement.from.height, to.height, placement.nearest);
  const int64_t channels = output.GetShape()[2];
  // A weight of 0 must not read its neighbor, which may be infinite.
  const auto mix = [](double a, double b, double weight) { return weight == 0 ? a : a + (b - a) * weight; };
  const auto sample = [&](const Tap& row, const Tap& column, int64_t c) {
    const auto along = [&](int y) {
      const T* in = Row<T>(input, y) + c;
      return mix(static_cast<double>(in[column.first * channels]), static_cast<double>(in[column.second * channels]),
                 column.weight);
    };
    return mix(along(row.first), along(row.second), row.weight);
  };
  for (int y = 0; y < output.GetShape()[0]; ++y) {
    T* out = Row<T>(output, y);
    for (int x = 0; x < output.GetShape()[1]; ++x) {
      const bool inside = x >= to.x && x < to.x + to.width && y >= to.y && y < to.y + to.height;
      for (int64_t c = 0; c < channels; ++c) {
        *out++ = SaturateTo<T>(inside ? sample(rows[y - to.y], columns[x - to.x], c) : placement.border[c]);
      }
    }
  }
}

void RunReference(const OpProblem& problem, const Command& command) {
  WithElementType(problem.inputs[0].type,
                  [&]<typename T>(T) { Resample<T>(PlacementOf(problem), command.inputs[0], command.outputs[0]); });
}

Operator PlacingOperator(Schema schema, TensorDesc (*inferOutput)(const OpProblem&, const TensorDesc&)) {
  const auto inferOutputs = [inferOutput](const OpProblem& problem) {
    const TensorDesc& input = OnlyPicture(problem);
    if (input.type == DataType::Int64) Fail(ErrorCode::Unsupported, "the input cannot be int64");
    if (problem.attributes.Has("value")) PerChannel(problem, "value", input.shape[2]);
    return std::vector{inferOutput(problem, input)};
  };
  const auto mapping = [](const OpProblem& problem) {
    const Placement placement = PlacementOf(problem);
    return Mapping::Between(placement.from, placement.to);
  };
  return {std::move(schema), inferOutputs, {PixelChainVariant(), Reference(&RunReference)}, mapping};
}

TensorDesc SizedOutput(const OpProblem& problem, const TensorDesc& input) {
  const Params& attributes = problem.attributes;
  if (attributes.Has("width") && attributes.Has("height")) {
    return WithSize(input, attributes.Int("width"), attributes.Int("height"));
  }
  if (attributes.Has("width") || attributes.Has("height") || problem.outputs.empty() ||
      problem.outputs[0].shape.Rank() != 3) {
    Fail(ErrorCode::InvalidArgument,
         "it needs both 'width' and 'height', or else an output of [rows,columns,channels]");
  }
  return WithSize(input, problem.outputs[0].shape[1], problem.outputs[0].shape[0]);
}

Param Side(const char* name, const char* help) {
  return Param(name, Int, help).Range(1, Limits::kPictureSide);
}

Param Offset(const char* name, const char* help) {
  return Param(name, Int, help).Range(0, Limits::kPictureSide).Default(0);
}

Param Interpolation() {
  return Param("interpolation", Text, "How to sample.").OneOf({"bilinear", "nearest"}).Default("bilinear");
}

Param BorderValue() {
  return Param("value", Numbers, "The border: one value, or one for each channel.").Default(0);
}

}  // namespace

Placement PlacementOf(const OpProblem& problem) {
  const Params& attributes = problem.attributes;
  Placement placement{Whole(problem.inputs[0]), Whole(problem.outputs[0])};
  placement.nearest = attributes.Has("interpolation") && attributes.Text("interpolation") == "nearest";
  if (attributes.Has("value")) placement.border = PerChannel(problem, "value", problem.inputs[0].shape[2]);
  if (problem.Name() == "crop") placement.from = CropRect(attributes);
  if (problem.Name() == "letterbox") placement.to = LetterboxRect(problem);
  if (problem.Name() == "pad") {
    placement.to = {attributes.Int("left"), attributes.Int("top"), placement.from.width, placement.from.height};
  }
  return placement;
}

std::vector<Tap> TapsFor(int start, int length, int count, bool nearest) {
  std::vector<Tap> taps(static_cast<size_t>(count));
  for (int i = 0; i < count; ++i) {
    const double center = (i + 0.5) * length / count;
    const double position = std::clamp(nearest ? std::floor(center) : center - 0.5, 0.0, length - 1.0);
    const int first = static_cast<int>(position);
    const double weight = position - first;
    taps[i] = {start + first, start + first + (weight > 0 ? 1 : 0), weight};
  }
  return taps;
}

Operator CropOperator() {
  return PlacingOperator({"crop",
                          "Cuts a rectangle out of a picture.",
                          {Offset("x", "The left edge."), Offset("y", "The top edge."),
                           Side("width", "The width.").Required(), Side("height", "The height.").Required()}},
                         [](const OpProblem& problem, const TensorDesc& input) {
                           const Rect part = CropRect(problem.attributes);
                           const Size size = SizeOfPicture(input);
                           if (part.x + part.width > size.width || part.y + part.height > size.height) {
                             Fail(ErrorCode::InvalidArgument, "{}x{} at {},{} reaches outside the picture of {}x{}",
                                  part.width, part.height, part.x, part.y, size.width, size.height);
                           }
                           return WithSize(input, part.width, part.height);
                         });
}

Operator ResizeOperator() {
  return PlacingOperator(
      {"resize",
       "Stretches a picture to a size, sampling as OpenCV does.",
       {Side("width", "The output's width."), Side("height", "The output's height."), Interpolation()}},
      &SizedOutput);
}

Operator PadOperator() {
  return PlacingOperator(
      {"pad",
       "Adds a border around a picture.",
       {Offset("top", "Rows above."), Offset("bottom", "Rows below."), Offset("left", "Columns to the left."),
        Offset("right", "Columns to the right."), BorderValue()}},
      [](const OpProblem& problem, const TensorDesc& input) {
        const Params& sides = problem.attributes;
        return WithSize(input, input.shape[1] + sides.Int("left") + sides.Int("right"),
                        input.shape[0] + sides.Int("top") + sides.Int("bottom"));
      });
}

Operator LetterboxOperator() {
  return PlacingOperator(
      {"letterbox",
       "Fits a picture into a size, keeping its proportions, and fills the rest.",
       {Side("width", "The output's width."), Side("height", "The output's height."), Interpolation(), BorderValue(),
        Param("align", Text, "Where the picture goes.").OneOf({"center", "top_left"}).Default("center"),
        Param("rounding", Text, "How the picture's shorter side becomes whole pixels.")
            .OneOf({"nearest", "down"})
            .Default("nearest"),
        Param("pixel_aspect", Number, "An input pixel's width over its height.").Range(0.01, 100).Default(1)}},
      &SizedOutput);
}

}  // namespace MxBase
