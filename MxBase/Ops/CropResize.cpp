#include "MxBase/Ops/CropResize.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Ops/Builtins.h"
#include "MxBase/Ops/Color.h"
#include "MxBase/Ops/Cpu/PixelProgram.h"
#include "MxBase/Runtime/Elements.h"

namespace MxBase {
namespace {

std::vector<TensorDesc> InferOutputs(const OpProblem& problem) {
  if (problem.inputs.size() < 2) {
    Fail(ErrorCode::InvalidArgument, "it takes a picture's planes and then the boxes, not {} input(s)",
         problem.inputs.size());
  }
  const TensorDesc& boxes = problem.inputs.back();
  const int length = problem.Name() == "crop_warp" ? 6 : 4;
  if (boxes.type != DataType::Float32 || boxes.shape.Rank() != 2 || boxes.shape[1] != length) {
    Fail(ErrorCode::InvalidArgument, "the last input must be float32[N,{}], not {}", length, ToString(boxes));
  }
  CheckPlanes(problem, problem.inputs.size() - 1, DataType::UInt8);
  const PixelChain chain = CropChainOf(problem);
  const Shape crop = ImageDesc{chain.outputSize, chain.target}.Planes()[0].shape;
  return {{chain.channelsFirst ? Shape{boxes.shape[0], crop[2], crop[0], crop[1]}
                               : Shape{boxes.shape[0], crop[0], crop[1], crop[2]},
           chain.toFloat ? DataType::Float32 : DataType::UInt8}};
}

// `chain` for the box of one row.
void PlaceBox(const CropFit& fit, const float* box, PixelChain& chain) {
  Placement placement = fit.Place({box[0], box[1], box[2], box[3]});
  placement.border = std::move(chain.placement.border);
  chain.placement = std::move(placement);
}

// Sets each element of one crop to the scaled `level(x, y, channel)`, pixel by pixel.
template <typename Function>
void WriteCrop(const PixelChain& chain, std::byte* out, const Function& level) {
  const auto [width, height] = chain.outputSize;
  const size_t channels = LayoutOf(chain.target).componentCount;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      for (size_t c = 0; c < channels; ++c) {
        const size_t i = chain.channelsFirst ? (c * height + y) * width + x : (y * width + x) * channels + c;
        const uint8_t value = level(x, y, c);
        if (chain.toFloat) {
          reinterpret_cast<float*>(out)[i] = static_cast<float>(value * chain.scales[c].gain + chain.scales[c].bias);
        } else {
          out[i] = std::byte{value};
        }
      }
    }
  }
}

void WriteBlack(const PixelChain& chain, std::byte* out) {
  WriteCrop(chain, out, [](int, int, size_t) { return uint8_t{0}; });
}

void RunReference(const OpProblem& problem, const Command& command) {
  PixelChain chain = CropChainOf(problem);
  const ColorReader reader(chain.source, chain.target, std::span(command.inputs).first(command.inputs.size() - 1));
  const PixelLayout& to = LayoutOf(chain.target);
  const CropFit fit(problem.attributes, chain.source.size);
  for (int64_t n = 0; n < problem.outputs[0].shape[0]; ++n) {
    auto* out = Row<std::byte>(command.outputs[0], n);
    PlaceBox(fit, Row<float>(command.inputs.back(), n), chain);
    if (chain.placement.from.width == 0) {
      WriteBlack(chain, out);
      continue;
    }
    const Sampling sampling = SamplingOf(chain.placement, chain.outputSize);
    WriteCrop(chain, out, [&](int x, int y, size_t channel) {
      if (sampling.rows[y][0].index == Border::kOutside || sampling.columns[x][0].index == Border::kOutside)
        return SaturateTo<uint8_t>(sampling.border.value[channel]);
      // RGB and BGR are each their own inverse, so a component's offset is also that channel's component.
      const int component = to.components[channel].offset;
      double sum = 0;
      for (const Sampling::Term& row : sampling.rows[y]) {
        for (const Sampling::Term& column : sampling.columns[x]) {
          sum += row.weight * column.weight * SaturateTo<uint8_t>(reader.At(column.index, row.index)[component]);
        }
      }
      return SaturateTo<uint8_t>(sum);
    });
  }
}

// Bilinear, from the four pixels around the point that `matrix` takes an output pixel's center to.
std::array<double, 3> WarpedPixel(const PixelChain& chain, const ColorReader& reader, const float* matrix, int x,
                                  int y) {
  const std::vector<double>& border = chain.placement.border.value;
  const PixelLayout& to = LayoutOf(chain.target);
  std::array<double, 3> pixel{};
  std::ranges::copy(border, pixel.begin());
  const Size size = chain.source.size;
  VisitAround(matrix, x, y, size.width, size.height, [&](int column, int row, double weight) {
    const std::array<double, 3> color = reader.At(column, row);
    for (size_t c = 0; c < border.size(); ++c)
      pixel[c] += weight * (SaturateTo<uint8_t>(color[to.components[c].offset]) - border[c]);
  });
  return pixel;
}

void RunWarp(const OpProblem& problem, const Command& command) {
  const PixelChain chain = CropChainOf(problem);
  const ColorReader reader(chain.source, chain.target, std::span(command.inputs).first(command.inputs.size() - 1));
  for (int64_t n = 0; n < problem.outputs[0].shape[0]; ++n) {
    const float* matrix = Row<float>(command.inputs.back(), n);
    std::array<double, 3> pixel{};
    WriteCrop(chain, Row<std::byte>(command.outputs[0], n), [&](int x, int y, size_t channel) {
      if (channel == 0) pixel = WarpedPixel(chain, reader, matrix, x, y);
      return SaturateTo<uint8_t>(pixel[channel]);
    });
  }
}

// Boxes are data, so each gets its PixelProgram as it runs.
class CropKernel final : public Kernel {
 public:
  CropKernel(const PixelChain& chain, const CropFit& fit)
      : chain_(chain), fit_(fit), workspaceBytes_(PixelProgram(chain).WorkspaceBytes()) {}

  size_t WorkspaceBytes() const override { return workspaceBytes_; }

  void Run(const Command& command) const override {
    const Tensor& output = command.outputs[0];
    const Shape strides{output.ByteStrides()[1], output.ByteStrides()[2]};
    PixelChain chain = chain_;
    const std::byte* black = nullptr;
    for (int64_t n = 0; n < output.GetShape()[0]; ++n) {
      auto* out = Row<std::byte>(output, n);
      PlaceBox(fit_, Row<float>(command.inputs.back(), n), chain);
      if (chain.placement.from.width > 0) {
        PixelProgram(chain).RunInto(command, out, strides, {0, chain.outputSize.height});
      } else if (black != nullptr) {
        std::memcpy(out, black, output.Desc().ByteSize() / output.GetShape()[0]);
      } else {
        WriteBlack(chain, out);
        black = out;
      }
    }
  }

 private:
  PixelChain chain_;
  CropFit fit_;
  size_t workspaceBytes_;
};

Offer PrepareSimd(const OpProblem& problem) {
  const PixelChain chain = CropChainOf(problem);
  std::string refusal = PixelProgram::Refusal(chain.source);
  if (!refusal.empty()) return {nullptr, std::move(refusal)};
  if (InterpolationOf(problem.attributes) > Interpolation::Nearest) return {nullptr, "it samples bilinear or nearest"};
  return {std::make_shared<CropKernel>(chain, CropFit(problem.attributes, chain.source.size))};
}

}  // namespace

PixelChain CropChainOf(const OpProblem& problem) {
  const Params& attributes = problem.attributes;
  PixelChain chain{ColorSourceOf(problem), ColorTargetOf(problem)};
  chain.outputSize = {attributes.Int("width"), attributes.Int("height")};
  chain.placement.from = {0, 0, chain.source.size.width, chain.source.size.height};
  chain.placement.to = {0, 0, chain.outputSize.width, chain.outputSize.height};
  chain.toFloat = attributes.Text("output_type") == "float32";
  chain.channelsFirst = attributes.Text("layout") == "nchw";
  const auto channels = static_cast<int64_t>(LayoutOf(chain.target).componentCount);
  if (problem.Name() == "crop_warp" || attributes.Text("fit") == "letterbox") {
    for (const double value : PerChannel(problem, "value", channels))
      chain.placement.border.value.push_back(SaturateTo<uint8_t>(value));
  }
  const std::vector<double> means = PerChannel(problem, "mean", channels);
  const std::vector<double> deviations = PerChannel(problem, "std", channels);
  for (size_t c = 0; c < means.size(); ++c) {
    if (deviations[c] == 0) Fail(ErrorCode::InvalidArgument, "'std' cannot be 0");
    chain.scales[c] = {1 / (attributes.Number("divide_by") * deviations[c]), -means[c] / deviations[c]};
    if (!chain.toFloat && (chain.scales[c].gain != 1 || chain.scales[c].bias != 0)) {
      Fail(ErrorCode::InvalidArgument, "'divide_by', 'mean' and 'std' need the 'output_type' float32, not uint8");
    }
  }
  return chain;
}

CropFit::CropFit(const Params& attributes, Size picture)
    : picture_(picture),
      output_{attributes.Int("width"), attributes.Int("height")},
      interpolation_(InterpolationOf(attributes)) {
  if (attributes.Text("fit") == "letterbox") letterbox_.emplace(attributes);
}

Placement CropFit::Place(const Box& box) const {
  const Region part = PixelsOfBox(box.x0, box.y0, box.x1, box.y1, picture_.width, picture_.height);
  if (part.width == 0) return {};
  const Size size{part.width, part.height};
  return {{part.x, part.y, size.width, size.height},
          letterbox_ ? letterbox_->Place(size, output_) : Rect{0, 0, output_.width, output_.height},
          interpolation_};
}

std::vector<Operator> CropOperators(const Schema& convertColor) {
  using enum Param::Type;
  const std::vector<Param> common{
      *convertColor.Find("from"),
      Param("to", Text, "The order of the output's channels.").OneOf({"gray", "rgb", "bgr"}).Default("rgb"),
      *convertColor.Find("matrix"),
      *convertColor.Find("range"),
      SideParam("width", "A crop's width.").Required(),
      SideParam("height", "A crop's height.").Required(),
      BorderValueParam(),
      Param("divide_by", Number, "255 brings pixels to the range 0 to 1.").AtLeast(1e-6).Default(1),
      Param("mean", Numbers, "One value, or one for each channel.").Default(0),
      Param("std", Numbers, "One value, or one for each channel.").Default(1),
      Param("layout", Text, "Channels first or last.").OneOf({"nchw", "nhwc"}).Default("nchw"),
      Param("output_type", Text, "`uint8` cannot be normalized.").OneOf({"float32", "uint8"}).Default("float32")};
  Schema resize{
      "crop_resize",
      "Cuts boxes out of a picture, and fits each to one size as a batch of (pixel / divide_by - mean) / std. "
      "The inputs are the picture's planes and then float32[N,4] boxes of x0, y0, x1, y1 in pixels. A box is rounded "
      "to whole pixels and clipped to the picture; if nothing is left, or it holds a NaN, its crop is black.",
      common};
  resize.params.push_back(InterpolationParam());
  resize.params.push_back(
      Param("fit", Text, "`letterbox` keeps a box's proportions.").OneOf({"stretch", "letterbox"}).Default("stretch"));
  std::ranges::move(Letterbox::Declare(), std::back_inserter(resize.params));
  const Schema warp{"crop_warp",
                    "Cuts turned parts out of a picture, as crop_resize does upright ones. The last input is "
                    "float32[N,6]: a, b, c, d, e, f, so that a crop's point x, y shows the picture's ax + by + c, "
                    "dx + ey + f. Pixel centers lie at halves.",
                    common};
  return {{resize, &InferOutputs, {{"simd", &PrepareSimd}, Reference(&RunReference)}},
          {warp, &InferOutputs, {Reference(&RunWarp)}}};
}

}  // namespace MxBase
