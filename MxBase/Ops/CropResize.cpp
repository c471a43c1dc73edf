#include "MxBase/Ops/CropResize.h"

#include <algorithm>

#include "MxBase/Core/Fail.h"
#include "MxBase/Ops/Builtins.h"
#include "MxBase/Ops/Color.h"
#include "MxBase/Ops/Cpu/PixelProgram.h"
#include "MxBase/Runtime/Elements.h"

namespace MxBase {
namespace {

// What happens to each box, but for `placement.from`.
PixelChain ChainOf(const OpProblem& problem) {
  const Params& attributes = problem.attributes;
  PixelChain chain{ColorSourceOf(problem), ColorTargetOf(problem)};
  chain.outputSize = {attributes.Int("width"), attributes.Int("height")};
  chain.placement.from = {0, 0, chain.source.size.width, chain.source.size.height};
  chain.placement.to = {0, 0, chain.outputSize.width, chain.outputSize.height};
  if (attributes.Text("interpolation") == "nearest") chain.placement.interpolation = Interpolation::Nearest;
  chain.toFloat = attributes.Text("output_type") == "float32";
  chain.channelsFirst = attributes.Text("layout") == "nchw";
  const auto channels = static_cast<int64_t>(LayoutOf(chain.target).componentCount);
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

std::vector<TensorDesc> InferOutputs(const OpProblem& problem) {
  if (problem.inputs.size() < 2) {
    Fail(ErrorCode::InvalidArgument, "it takes a picture's planes and then the boxes, not {} input(s)",
         problem.inputs.size());
  }
  const TensorDesc& boxes = problem.inputs.back();
  if (boxes.type != DataType::Float32 || boxes.shape.Rank() != 2 || boxes.shape[1] != 4) {
    Fail(ErrorCode::InvalidArgument, "the last input, the boxes, must be float32[N,4], not {}", ToString(boxes));
  }
  CheckPlanes(problem, problem.inputs.size() - 1, DataType::UInt8);
  const PixelChain chain = ChainOf(problem);
  const Shape crop = ImageDesc{chain.outputSize, chain.target}.Planes()[0].shape;
  return {{chain.channelsFirst ? Shape{boxes.shape[0], crop[2], crop[0], crop[1]}
                               : Shape{boxes.shape[0], crop[0], crop[1], crop[2]},
           chain.toFloat ? DataType::Float32 : DataType::UInt8}};
}

// The whole pixels of a box that lie in the picture. It has no width if there are none.
Rect PartUnder(const float* box, Size size) {
  if (!(box[0] < box[2] && box[1] < box[3])) return {};  // Also where one is NaN.
  const auto edge = [](float value, int length) {
    return static_cast<int>(std::lround(std::clamp(value, 0.0F, static_cast<float>(length))));
  };
  const int x = edge(box[0], size.width);
  const int y = edge(box[1], size.height);
  const Rect part{x, y, edge(box[2], size.width) - x, edge(box[3], size.height) - y};
  return part.height > 0 ? part : Rect{};
}

// Sets each element of one crop to the scaled `level(x, y, channel)`.
template <typename Function>
void WriteCrop(const PixelChain& chain, std::byte* out, const Function& level) {
  const auto [width, height] = chain.outputSize;
  const size_t channels = LayoutOf(chain.target).componentCount;
  for (size_t c = 0; c < channels; ++c) {
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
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
  PixelChain chain = ChainOf(problem);
  const ColorReader reader(chain.source, chain.target, std::span(command.inputs).first(command.inputs.size() - 1));
  const PixelLayout& to = LayoutOf(chain.target);
  for (int64_t n = 0; n < problem.outputs[0].shape[0]; ++n) {
    auto* out = Row<std::byte>(command.outputs[0], n);
    chain.placement.from = PartUnder(Row<float>(command.inputs.back(), n), chain.source.size);
    if (chain.placement.from.width == 0) {
      WriteBlack(chain, out);
      continue;
    }
    const Sampling sampling = SamplingOf(chain.placement, chain.outputSize);
    WriteCrop(chain, out, [&](int x, int y, size_t channel) {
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

// Boxes are data, so each gets its PixelProgram as it runs.
class CropKernel final : public Kernel {
 public:
  explicit CropKernel(const PixelChain& chain) : chain_(chain), workspaceBytes_(PixelProgram(chain).WorkspaceBytes()) {}

  size_t WorkspaceBytes() const override { return workspaceBytes_; }

  void Run(const Command& command) const override {
    const Tensor& output = command.outputs[0];
    const Shape strides{output.ByteStrides()[1], output.ByteStrides()[2]};
    PixelChain chain = chain_;
    const std::byte* black = nullptr;
    for (int64_t n = 0; n < output.GetShape()[0]; ++n) {
      auto* out = Row<std::byte>(output, n);
      chain.placement.from = PartUnder(Row<float>(command.inputs.back(), n), chain.source.size);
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
  size_t workspaceBytes_;
};

Offer PrepareSimd(const OpProblem& problem) {
  const PixelChain chain = ChainOf(problem);
  std::string refusal = PixelProgram::Refusal(chain.source);
  if (!refusal.empty()) return {nullptr, std::move(refusal)};
  return {std::make_shared<CropKernel>(chain)};
}

}  // namespace

Operator CropResizeOperator(const Schema& convertColor) {
  using enum Param::Type;
  return {
      {"crop_resize",
       "Cuts boxes out of a picture, and stretches each to one size as a batch of (pixel / divide_by - mean) / std. "
       "The inputs are the picture's planes and then float32[N,4] boxes of x0, y0, x1, y1 in pixels. A box is rounded "
       "to whole pixels and clipped to the picture; if nothing is left, or it holds a NaN, its crop is black.",
       {*convertColor.Find("from"),
        Param("to", Text, "The order of the output's channels.").OneOf({"gray", "rgb", "bgr"}).Default("rgb"),
        *convertColor.Find("matrix"), *convertColor.Find("range"), SideParam("width", "A crop's width.").Required(),
        SideParam("height", "A crop's height.").Required(),
        Param("interpolation", Text, "How to sample.").OneOf({"bilinear", "nearest"}).Default("bilinear"),
        Param("divide_by", Number, "255 brings pixels to the range 0 to 1.").AtLeast(1e-6).Default(1),
        Param("mean", Numbers, "One value, or one for each channel.").Default(0),
        Param("std", Numbers, "One value, or one for each channel.").Default(1),
        Param("layout", Text, "Channels first or last.").OneOf({"nchw", "nhwc"}).Default("nchw"),
        Param("output_type", Text, "`uint8` cannot be normalized.").OneOf({"float32", "uint8"}).Default("float32")}},
      &InferOutputs,
      {{"simd", &PrepareSimd}, Reference(&RunReference)}};
}

}  // namespace MxBase
