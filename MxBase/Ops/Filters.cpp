#include "MxBase/Ops/Filters.h"

#include <algorithm>
#include <cmath>

#include "MxBase/Core/Fail.h"
#include "MxBase/Ops/Builtins.h"
#include "MxBase/Ops/Cpu/PictureKernels.h"
#include "MxBase/Ops/OpenCv/PictureKernels.h"

namespace MxBase {
namespace {

using enum Param::Type;
using Kind = Filter::Kind;

constexpr int kLargestWindow = 255;
constexpr std::array<const char*, 4> kNames{"box_blur", "gaussian_blur", "erode", "dilate"};

std::vector<uint8_t> ShapeNamed(const std::string& name, Size size) {
  const int radiusX = size.width / 2;
  const int radiusY = size.height / 2;
  std::vector<uint8_t> shape;
  for (int y = -radiusY; y <= radiusY; ++y) {
    double reach = radiusX;
    if (name == "cross" && y != 0) reach = 0;
    if (name == "ellipse" && y != 0) reach = std::nearbyint(radiusX * std::sqrt(1 - 1.0 * y * y / (radiusY * radiusY)));
    for (int x = -radiusX; x <= radiusX; ++x) shape.push_back(std::abs(x) <= reach ? 1 : 0);
  }
  return shape;
}

// In proportion. With no sigma they are OpenCV's, which has tables for small windows.
std::vector<double> GaussianWeights(int size, double sigma) {
  if (sigma == 0) {
    if (size == 3) return {1, 2, 1};
    if (size == 5) return {1, 4, 6, 4, 1};
    if (size == 7) return {2, 7, 14, 18, 14, 7, 2};
    if (size == 9) return {4, 13, 30, 51, 60, 51, 30, 13, 4};
    sigma = 0.15 * size + 0.35;
  }
  std::vector<double> weights;
  for (int i = -size / 2; i <= size / 2; ++i) weights.push_back(std::exp(-0.5 * (i / sigma) * (i / sigma)));
  return weights;
}

Sampling BlurSampling(const OpProblem& problem) {
  const Filter filter = FilterOf(problem);
  const auto axis = [&](int length, int size, double sigma) {
    const auto weights = filter.kind == Kind::Box ? std::vector<double>(size, 1) : GaussianWeights(size, sigma);
    double total = 0;
    for (const double weight : weights) total += weight;
    Sampling::Axis terms(static_cast<size_t>(length));
    for (int at = 0; at < length; ++at) {
      for (int i = 0; i < size; ++i)
        terms[at].push_back({filter.border.Index(at + i - size / 2, length), weights[i] / total});
    }
    return terms;
  };
  const Size size = SizeOfPicture(problem.inputs[0]);
  return {axis(size.height, filter.size.height, filter.sigmaY), axis(size.width, filter.size.width, filter.sigmaX),
          filter.border};
}

void Blur(const OpProblem& problem, const Command& command) {
  BlurSampling(problem).Apply(command.inputs[0], command.outputs[0]);
}

void Morph(const OpProblem& problem, const Command& command) {
  const Filter filter = FilterOf(problem);
  const PictureView in(command.inputs[0]);
  PictureView(command.outputs[0]).Fill([&](int x, int y, int c) {
    double extreme = in.Get(x, y, c);
    for (int j = 0; j < filter.size.height; ++j) {
      const int row = filter.border.Index(y + j - filter.size.height / 2, in.height);
      for (int i = 0; i < filter.size.width; ++i) {
        if (filter.shape[j * filter.size.width + i] == 0) continue;
        const double value =
            in.Get(filter.border.Index(x + i - filter.size.width / 2, in.width), row, c, filter.border);
        extreme = filter.kind == Kind::Erode ? std::min(extreme, value) : std::max(extreme, value);
      }
    }
    return extreme;
  });
}

std::vector<TensorDesc> InferOutputs(const OpProblem& problem) {
  const TensorDesc& input = OnlyPixels(problem);
  FilterOf(problem);
  return {input};
}

Operator FilterOperator(Kind kind, const char* summary) {
  const bool blurs = kind == Kind::Box || kind == Kind::Gaussian;
  std::vector<Param> params{Param("size", Ints, "The window: one odd number, or [width, height].")
                                .Items(1, 2)
                                .Range(1, kLargestWindow)
                                .Default(3)};
  if (kind == Kind::Gaussian) {
    params.push_back(
        Param("sigma", Numbers, "In pixels: one value, or [x, y]. With 0 it follows from `size`, as in OpenCV.")
            .Items(1, 2)
            .Range(0, 1000)
            .Default(0));
  }
  if (!blurs) {
    params.push_back(Param("shape", Text, "The part of the window that counts.")
                         .OneOf({"rectangle", "ellipse", "cross"})
                         .Default("rectangle"));
  }
  params.push_back(BorderParam(blurs ? "reflect_101" : "replicate"));
  params.push_back(BorderValueParam());
  std::vector<KernelVariant> variants;
#ifdef MXBASE_WITH_OPENCV
  variants.push_back(OpenCvFilterVariant());
#endif
  if (blurs) variants.push_back(SeparableVariant(&BlurSampling));
  variants.push_back(Reference(blurs ? &Blur : &Morph));
  return {{kNames.at(static_cast<size_t>(kind)), summary, std::move(params)}, &InferOutputs, std::move(variants)};
}

}  // namespace

Filter FilterOf(const OpProblem& problem) {
  const Params& attributes = problem.attributes;
  const Value::Numbers& sides = attributes.Numbers("size");
  Filter filter{static_cast<Kind>(std::ranges::find(kNames, problem.Name()) - kNames.begin()),
                {static_cast<int>(sides.front()), static_cast<int>(sides.back())}};
  if (filter.size.width % 2 == 0 || filter.size.height % 2 == 0) {
    Fail(ErrorCode::InvalidArgument, "'size' must be odd, not {}x{}", filter.size.width, filter.size.height);
  }
  if (attributes.Has("sigma")) {
    filter.sigmaX = attributes.Numbers("sigma").front();
    filter.sigmaY = attributes.Numbers("sigma").back();
    if (filter.sigmaY == 0) filter.sigmaY = filter.sigmaX;
  }
  if (attributes.Has("shape")) filter.shape = ShapeNamed(attributes.Text("shape"), filter.size);
  filter.border = BorderOf(problem);
  return filter;
}

void AddFilterOperators(OperatorRegistry& registry) {
  registry.operators.push_back(FilterOperator(Kind::Box, "Gives each pixel the mean of the window around it."));
  registry.operators.push_back(
      FilterOperator(Kind::Gaussian, "Gives each pixel a Gaussian mean of the window around it."));
  registry.operators.push_back(
      FilterOperator(Kind::Erode, "Gives each pixel the least value in the window around it."));
  registry.operators.push_back(
      FilterOperator(Kind::Dilate, "Gives each pixel the greatest value in the window around it."));
}

}  // namespace MxBase
