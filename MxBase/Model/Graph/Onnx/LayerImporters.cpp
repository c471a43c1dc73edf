// ONNX's convolutions, pools, resizes and matrix products.
#include <algorithm>
#include <cmath>
#include <utility>

#include "MxBase/Core/Limits.h"
#include "MxBase/Model/Graph/Onnx/OnnxNode.h"

namespace MxBase::Native {
namespace {

// For axis 0 or 1 of the picture.
Slide SlideOf(const OnnxNode& node, size_t axis, int64_t size) {
  Need(node.ShapeIn().Rank() == 4, "its input is no picture");
  const auto at = [&](const char* name, size_t index, int64_t least) {
    const Integers list = node.Ints(name);
    const int64_t value = index < list.size() ? list[index] : least;
    Need(value >= least && value <= Limits::kPictureSide, "its window does not fit the picture");
    return value;
  };
  Slide slide{size, at("strides", axis, 1), at("dilations", axis, 1), at("pads", axis, 0), at("pads", axis + 2, 0)};
  const std::string padding = node.Text("auto_pad", "NOTSET");
  if (padding.starts_with("SAME")) {
    const int64_t length = node.ShapeIn()[axis + 2];
    const int64_t total = std::max<int64_t>((length - 1) / slide.stride * slide.stride + slide.Extent() - length, 0);
    slide.padBefore = (total + (padding == "SAME_LOWER" ? 1 : 0)) / 2;
    slide.padAfter = total - slide.padBefore;
  }
  return slide;
}

Id BiasOf(const OnnxNode& node, int64_t channels) {
  return node.Has(2) ? node.net.Reshaped(node.In(2), {channels})
                     : node.net.Broadcasted(node.net.AddScalar(0), {channels});
}

Id Conv(OnnxNode& node) {
  Net& net = node.net;
  const Shape shape = node.ShapeIn(1);
  const int64_t groups = node.Int("group", 1);
  Need(shape.Rank() == 4 && groups > 0 && shape[0] % groups == 0 && node.ShapeIn()[1] == shape[1] * groups,
       "its weights do not fit a picture");
  Convolve layer{SlideOf(node, 0, shape[2]), SlideOf(node, 1, shape[3])};
  layer.depthwise = groups > 1 && groups == shape[0] && shape[1] == 1;
  const int64_t parts = layer.depthwise ? 1 : groups;
  const int64_t outputs = shape[0] / parts;
  const int64_t inputs = node.ShapeIn()[1] / parts;
  Need(parts == 1 || outputs >= 16, "there is no fast kernel for groups so narrow");
  const Id bias = BiasOf(node, shape[0]);
  std::vector<Id> results;
  for (int64_t part = 0; part < parts; ++part) {
    layer.weights = net.ValuesOf(net.Sliced(node.In(1), {0, part * outputs}, outputs));
    layer.bias = net.ValuesOf(net.Sliced(bias, {0, part * outputs}, outputs));
    results.push_back(net.Convolved(net.Sliced(node.In(), {1, part * inputs}, inputs), layer));
  }
  return net.Joined(std::move(results), 1);
}

// Where the windows do not overlap, it is a pointwise convolution whose channels are spread over a square.
Id ConvTranspose(OnnxNode& node) {
  Net& net = node.net;
  const Shape in = node.ShapeIn();
  const Shape shape = node.ShapeIn(1);
  const auto isZero = [](int64_t value) { return value == 0; };
  const Integers size{in[2] * shape[2], in[3] * shape[3]};
  Need(shape.Rank() == 4 && node.Int("group", 1) == 1 && SlideOf(node, 0, shape[2]) == Slide{shape[2], shape[2]} &&
           SlideOf(node, 1, shape[3]) == Slide{shape[3], shape[3]} &&
           std::ranges::all_of(node.Ints("output_padding"), isZero) &&
           (node.Find("output_shape") == nullptr || node.Ints("output_shape") == size),
       "its windows overlap or leave gaps");
  const Convolve layer{.weights = net.ValuesOf(net.Transposed(node.In(1), {2, 3, 1, 0})),
                       .bias = net.ValuesOf(net.Broadcasted(BiasOf(node, shape[1]), {shape[2] * shape[3], 1}))};
  const Id squares = net.Reshaped(net.Convolved(node.In(), layer), {in[0], shape[2], shape[3], shape[1], in[2], in[3]});
  const Id pixels = net.Reshaped(net.Transposed(squares, {0, 4, 1, 5, 2, 3}), {in[0], size[0], size[1], shape[1]});
  return net.Transposed(pixels, {0, 3, 1, 2});
}

Importer Pooling(Reduction reduction) {
  return {" auto_pad ceil_mode count_include_pad dilations kernel_shape pads storage_order strides ",
          [reduction](OnnxNode& node) {
            const Integers size = node.Ints("kernel_shape");
            Need(size.size() == 2, "its input is no picture");
            Pool layer{SlideOf(node, 0, size[0]), SlideOf(node, 1, size[1]), reduction};
            const auto roundUp = [&](Slide slide, int64_t length) {
              const int64_t spare = (length + slide.padBefore + slide.padAfter - slide.Extent()) % slide.stride;
              const bool grows =
                  node.Int("ceil_mode", 0) != 0 && spare > 0 && slide.StartOf(slide.Outputs(length)) < length;
              return grows ? slide.stride - spare : 0;
            };
            const int64_t moreRows = roundUp(layer.y, node.ShapeIn()[2]);
            const int64_t moreColumns = roundUp(layer.x, node.ShapeIn()[3]);
            Id in = node.In();
            if (node.Int("count_include_pad", 0) != 0) {
              const auto take = [](int64_t& pad) { return std::exchange(pad, 0); };
              in = Padded(node.net, in, {0, 0, take(layer.y.padBefore), take(layer.x.padBefore)},
                          {0, 0, take(layer.y.padAfter), take(layer.x.padAfter)}, 0);
            }
            layer.y.padAfter += moreRows;
            layer.x.padAfter += moreColumns;
            return node.net.Pooled(in, layer);
          }};
}

Importer GlobalPooling(Reduction reduction) {
  return {"", [reduction](OnnxNode& node) { return node.net.Reduced(node.In(), {0b11111100, reduction}); }};
}

float SourceOf(const std::string& rule, float place, float scale, float inputs, float outputs) {
  if (rule == "asymmetric") return place / scale;
  if (rule == "align_corners") return outputs > 1 ? place * (inputs - 1) / (outputs - 1) : 0;
  Need(rule == "half_pixel" || rule == "pytorch_half_pixel", "it maps its coordinates in an unusual way");
  return rule == "half_pixel" || outputs > 1 ? (place + 0.5F) / scale - 0.5F : 0;
}

float Rounded(const std::string& rule, float place) {
  if (rule == "floor") return std::floor(place);
  if (rule == "ceil") return std::ceil(place);
  return rule == "round_prefer_ceil" ? std::floor(place + 0.5F) : std::ceil(place - 0.5F);
}

Id ResizeOf(OnnxNode& node) {
  const Shape in = node.ShapeIn();
  const bool old = node.opset < 11;
  const std::vector<float> scales = node.Floats("scales", old ? 1 : 2);
  const Integers sizes = node.Ints("", 3);
  const std::string mode = node.Text("mode", "nearest");
  const std::string mapping = node.Text("coordinate_transformation_mode", old ? "asymmetric" : "half_pixel");
  const std::string rounding = node.Text("nearest_mode", old ? "floor" : "round_prefer_floor");
  Need((mode == "nearest" || mode == "linear") && node.Int("antialias", 0) == 0 &&
           node.Text("keep_aspect_ratio_policy", "stretch") == "stretch",
       "it is neither nearest nor linear");
  Need(in.Rank() == 4 && CountOf(in) > 0 &&
           (sizes.size() == 4 ? sizes[0] == in[0] && sizes[1] == in[1]
                              : scales.size() == 4 && scales[0] == 1 && scales[1] == 1),
       "it does not resize a picture");
  const auto taps = [&](size_t axis) {
    const auto inputs = static_cast<float>(in[axis]);
    const float outputs = sizes.size() == 4 ? static_cast<float>(sizes[axis]) : std::floor(inputs * scales[axis]);
    const float scale = sizes.size() == 4 ? outputs / inputs : scales[axis];
    Need(outputs >= (old ? inputs : 1) && outputs <= Limits::kPictureSide, "its size is out of range");
    std::vector<Tap> all(static_cast<size_t>(outputs));
    for (size_t i = 0; i < all.size(); ++i) {
      const float exact = SourceOf(mapping, static_cast<float>(i), scale, inputs, outputs);
      const float place = std::clamp(mode == "nearest" ? Rounded(rounding, exact) : exact, 0.0F, inputs - 1);
      all[i] = {static_cast<int64_t>(place), static_cast<int64_t>(std::ceil(place)), place - std::floor(place)};
    }
    return all;
  };
  Need(in[2] <= Limits::kPictureSide && in[3] <= Limits::kPictureSide, "its size is out of range");
  return node.net.Resized(node.In(), {taps(2), taps(3)});
}

// With constant weights it is a pointwise convolution, whose weights are packed once. `swapped` says that they are
// [columns, depth].
Id Product(Net& net, Id a, Id b, bool swapped) {
  Shape shape = net.ShapeOf(a);
  if (!net.IsConstant(b) || net.ShapeOf(b).Rank() != 2 || shape.Rank() == 0 || CountOf(shape) == 0)
    return net.Multiplied(a, swapped ? net.Transposed(b, {1, 0}) : b);
  const Id weights = swapped ? b : net.Transposed(b, {1, 0});
  const int64_t depth = std::exchange(shape[shape.Rank() - 1], net.ShapeOf(weights)[0]);
  const Id rows = net.Reshaped(a, {1, CountOf(net.ShapeOf(a)) / depth, 1, depth});
  const Convolve layer{.weights = net.ValuesOf(weights), .bias = Share(std::vector<float>(net.ShapeOf(weights)[0]))};
  return net.Reshaped(net.Transposed(net.Convolved(net.Transposed(rows, {0, 3, 1, 2}), layer), {0, 2, 3, 1}), shape);
}

Id Gemm(OnnxNode& node) {
  Net& net = node.net;
  const auto scaled = [&](Id in, const char* name) {
    return node.Float(name, 1) == 1 ? in : net.Mapped({Function::Mul}, {in, net.AddScalar(node.Float(name, 1))});
  };
  const Id a = node.Int("transA", 0) != 0 ? net.Transposed(node.In(), {1, 0}) : node.In();
  const Id product = scaled(Product(net, a, node.In(1), node.Int("transB", 0) != 0), "alpha");
  return node.Has(2) ? net.Mapped({Function::Add}, {product, scaled(node.In(2), "beta")}) : product;
}

}  // namespace

Importers LayerImporters() {
  const Importer resize{
      " antialias coordinate_transformation_mode cubic_coeff_a exclude_outside extrapolation_value "
      "keep_aspect_ratio_policy mode nearest_mode scales ",
      &ResizeOf};
  return {
      {"Conv", {" auto_pad dilations group kernel_shape pads strides ", &Conv}},
      {"ConvTranspose",
       {" auto_pad dilations group kernel_shape output_padding output_shape pads strides ", &ConvTranspose}},
      {"MaxPool", Pooling(Reduction::Max)},
      {"AveragePool", Pooling(Reduction::Mean)},
      {"GlobalMaxPool", GlobalPooling(Reduction::Max)},
      {"GlobalAveragePool", GlobalPooling(Reduction::Mean)},
      {"Resize", resize},
      {"Upsample", resize},
      {"MatMul", {"", [](OnnxNode& node) { return Product(node.net, node.In(0), node.In(1), false); }}},
      {"Gemm", {" alpha beta transA transB ", &Gemm}},
  };
}

}  // namespace MxBase::Native
