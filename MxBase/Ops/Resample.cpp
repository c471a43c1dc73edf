#include "MxBase/Ops/Resample.h"

#include <algorithm>
#include <cmath>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Ops/Builtins.h"
#include "MxBase/Ops/Cpu/PictureKernels.h"
#include "MxBase/Ops/Cpu/PixelChain.h"
#include "MxBase/Ops/OpenCv/PictureKernels.h"

namespace MxBase {
namespace {

using enum Param::Type;

static_assert(Limits::kPictureSide <= 1 << 14, "SampleFunctions.h multiplies sides in an int");

constexpr std::array<std::string_view, 4> kInterpolationNames{"bilinear", "nearest", "area", "antialiased"};

Rect Whole(const TensorDesc& picture) {
  const Size size = SizeOfPicture(picture);
  return {0, 0, size.width, size.height};
}

Rect CropRect(const Params& attributes) {
  return {attributes.Int("x"), attributes.Int("y"), attributes.Int("width"), attributes.Int("height")};
}

// Scales `length` inputs from `start` on to `count` outputs from `offset` on, out of `total`.
Sampling::Axis AxisFor(const Placement& placement, int start, int length, int offset, int count, int total) {
  const std::vector<Tap> taps = TapsFor(start, length, count, placement.interpolation == Interpolation::Nearest);
  Sampling::Axis axis(static_cast<size_t>(total));
  for (int position = 0; position < total; ++position) {
    const int i = placement.border.Index(position - offset, count);
    std::vector<Sampling::Term>& terms = axis[position];
    if (i == Border::kOutside) {
      terms.emplace_back();
    } else if (placement.HasTaps()) {
      terms.push_back({taps[i].first, 1 - taps[i].weight});
      // A weight of 0 must not read its neighbor, which may be infinite.
      if (taps[i].weight > 0) terms.push_back({taps[i].second, taps[i].weight});
    } else {
      const Footprint under(length, count, i, placement.interpolation);
      for (int at = under.first; at <= under.last; ++at) terms.push_back({start + at, under.Share<double>(at)});
    }
  }
  return axis;
}

Sampling PlacementSampling(const OpProblem& problem) {
  return SamplingOf(PlacementOf(problem), SizeOfPicture(problem.outputs[0]));
}

void RunReference(const OpProblem& problem, const Command& command) {
  PlacementSampling(problem).Apply(command.inputs[0], command.outputs[0]);
}

Operator PlacingOperator(Schema schema, TensorDesc (*inferOutput)(const OpProblem&, const TensorDesc&)) {
  const auto inferOutputs = [inferOutput](const OpProblem& problem) {
    const TensorDesc& input = OnlyPicture(problem);
    if (input.type == DataType::Int64) Fail(ErrorCode::Unsupported, "the input cannot be int64");
    BorderOf(problem);
    return std::vector{inferOutput(problem, input)};
  };
  const auto mapping = [](const OpProblem& problem) {
    const Placement placement = PlacementOf(problem);
    return Mapping::Between(placement.from, placement.to);
  };
  std::vector variants{CopyVariant(&PlacementSampling)};
  if (schema.Find("interpolation") != nullptr) {
#ifdef MXBASE_WITH_OPENCV
    variants.push_back(OpenCvResizeVariant());
#endif
    variants.push_back(PixelChainVariant());
    variants.push_back(SeparableVariant(&PlacementSampling));
  }
  variants.push_back(Reference(&RunReference));
  return {std::move(schema), inferOutputs, std::move(variants), mapping};
}

Param Offset(const char* name, const char* help) {
  return Param(name, Int, help).Range(0, Limits::kPictureSide).Default(0);
}

Operator CropOperator() {
  return PlacingOperator({"crop",
                          "Cuts a rectangle out of a picture.",
                          {Offset("x", "The left edge."), Offset("y", "The top edge."),
                           SideParam("width", "The width.").Required(), SideParam("height", "The height.").Required()}},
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
       "Stretches a picture to a size. Pixel centers lie at halves, as in OpenCV.",
       {SideParam("width", "The output's width."), SideParam("height", "The output's height."), InterpolationParam()}},
      &SizedOutput);
}

Operator PadOperator() {
  return PlacingOperator(
      {"pad",
       "Adds a border around a picture.",
       {Offset("top", "Rows above."), Offset("bottom", "Rows below."), Offset("left", "Columns to the left."),
        Offset("right", "Columns to the right."), BorderParam("constant"), BorderValueParam()}},
      [](const OpProblem& problem, const TensorDesc& input) {
        const Params& sides = problem.attributes;
        return WithSize(input, input.shape[1] + sides.Int("left") + sides.Int("right"),
                        input.shape[0] + sides.Int("top") + sides.Int("bottom"));
      });
}

Operator LetterboxOperator() {
  Schema schema{"letterbox",
                "Fits a picture into a size, keeping its proportions, and fills the rest.",
                {SideParam("width", "The output's width."), SideParam("height", "The output's height."),
                 InterpolationParam(), BorderValueParam()}};
  std::ranges::move(Letterbox::Declare(), std::back_inserter(schema.params));
  return PlacingOperator(std::move(schema), &SizedOutput);
}

}  // namespace

Param InterpolationParam() {
  return Param("interpolation", Text,
               "How to sample. `area` averages what each output pixel covers; `antialiased` is the bilinear filter of "
               "Pillow and PyTorch, which widens as the picture shrinks.")
      .OneOf({kInterpolationNames.begin(), kInterpolationNames.end()})
      .Default("bilinear");
}

Interpolation InterpolationOf(const Params& attributes) {
  return static_cast<Interpolation>(std::ranges::find(kInterpolationNames, attributes.Text("interpolation")) -
                                    kInterpolationNames.begin());
}

std::vector<Param> Letterbox::Declare() {
  return {Param("align", Text, "Where the picture goes.").OneOf({"center", "top_left"}).Default("center"),
          Param("rounding", Text, "How the picture's shorter side becomes whole pixels.")
              .OneOf({"nearest", "down"})
              .Default("nearest"),
          Param("pixel_aspect", Number, "An input pixel's width over its height.").Range(0.01, 100).Default(1)};
}

Letterbox::Letterbox(const Params& attributes)
    : rule{attributes.Text("align") == "center", attributes.Text("rounding") == "down",
           attributes.Number("pixel_aspect")} {}

Rect Letterbox::Place(Size in, Size out) const {
  const Region placed = rule.Fit(in.width, in.height, out.width, out.height);
  return {placed.x, placed.y, placed.width, placed.height};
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

Placement PlacementOf(const OpProblem& problem) {
  const Params& attributes = problem.attributes;
  Placement placement{Whole(problem.inputs[0]), Whole(problem.outputs[0])};
  placement.border = BorderOf(problem);
  if (problem.Name() == "crop") placement.from = CropRect(attributes);
  if (problem.Name() == "letterbox")
    placement.to = Letterbox(attributes).Place(SizeOfPicture(problem.inputs[0]), SizeOfPicture(problem.outputs[0]));
  if (problem.Name() == "pad") {
    placement.to = {attributes.Int("left"), attributes.Int("top"), placement.from.width, placement.from.height};
  }
  if (!placement.Scales()) return placement;
  placement.interpolation = InterpolationOf(attributes);
  const bool shrinks = placement.to.width < placement.from.width || placement.to.height < placement.from.height;
  // With nothing to widen the filter, the two are the same.
  if (placement.interpolation == Interpolation::Antialiased && !shrinks)
    placement.interpolation = Interpolation::Bilinear;
  return placement;
}

Sampling SamplingOf(const Placement& placement, Size outputSize) {
  const Rect& from = placement.from;
  const Rect& to = placement.to;
  return {AxisFor(placement, from.y, from.height, to.y, to.height, outputSize.height),
          AxisFor(placement, from.x, from.width, to.x, to.width, outputSize.width), placement.border};
}

RowRange Sampling::RowsRead(RowRange written) const {
  RowRange read{Limits::kPictureSide, 0};
  for (int64_t y = written.begin; y < written.end; ++y) {
    for (const Term& term : rows[y]) {
      if (term.index == Border::kOutside) continue;
      read = {std::min<int64_t>(read.begin, term.index), std::max<int64_t>(read.end, term.index + 1)};
    }
  }
  return read.begin < read.end ? read : RowRange{};
}

void Sampling::Apply(const Tensor& input, const Tensor& output) const {
  const PictureView in(input);
  PictureView(output).Fill([&](int x, int y, int c) {
    double sum = -0.0;  // Adding to it changes nothing, not even the sign of a zero.
    for (const Term& row : rows[y]) {
      for (const Term& column : columns[x])
        sum += row.weight * column.weight * in.Get(column.index, row.index, c, border);
    }
    return sum;
  });
}

std::vector<Tap> TapsFor(int start, int length, int count, bool nearest) {
  std::vector<Tap> taps(static_cast<size_t>(count));
  for (int i = 0; i < count; ++i) taps[i] = TapAt<double>(start, length, count, i, nearest);
  return taps;
}

void AddPlacingOperators(OperatorRegistry& registry) {
  for (const auto make : {&CropOperator, &ResizeOperator, &PadOperator, &LetterboxOperator})
    registry.operators.push_back(make());
}

}  // namespace MxBase
