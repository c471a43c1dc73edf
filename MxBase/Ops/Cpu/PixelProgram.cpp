#include "MxBase/Ops/Cpu/PixelProgram.h"

#include <algorithm>
#include <cstring>

#include "MxBase/Ops/Color.h"
#include "MxBase/Runtime/Elements.h"

namespace MxBase {
namespace {

using namespace PixelRows;

// For each of three channels: two picked bytes, two sampled rows of int16, and one blended byte.
constexpr size_t kWorkspaceBytesPerPixel = size_t{3} * (2 + 4 + 1);

int16_t Fraction15(double value) {
  return SaturateTo<int16_t>(value * 32768);
}

ColorRecipe RecipeFor(const ImageDesc& source, PixelFormat target) {
  using Kind = ColorRecipe::Kind;
  const PixelLayout& layout = LayoutOf(source.format);
  const bool toGray = target == PixelFormat::Gray;
  const YuvToRgb yuv(source.matrix, source.range);
  const std::array<double, 3> gray = LumaWeights(source.matrix);
  ColorRecipe recipe{
      Kind::Copy,
      layout.componentCount,
      static_cast<int16_t>(yuv.lumaOffset),
      Fraction15(yuv.lumaGain / 2),
      {Fraction15(yuv.redV / 4), Fraction15(yuv.greenU / 4), Fraction15(yuv.greenV / 4), Fraction15(yuv.blueU / 4)},
      {Fraction15(gray[0] / 2), Fraction15(gray[1] / 2), Fraction15(gray[2] / 2)}};
  if (layout.yuv) recipe.kind = toGray ? Kind::LumaToGray : Kind::YuvToRgb;
  if (!layout.yuv && toGray && layout.componentCount == 3) recipe.kind = Kind::RgbToGray;
  if (recipe.kind == Kind::LumaToGray) recipe.inputs = 1;
  return recipe;
}

int RowBytes(const TensorDesc& plane) {
  return static_cast<int>(plane.shape[1] * plane.shape[2]);
}

}  // namespace

// The state of one launch.
class PixelProgram::Pass {
 public:
  Pass(const PixelProgram& program, const Command& command)
      : program_(program),
        inputs_(command.inputs),
        output_(command.outputs[0]),
        width_(static_cast<size_t>(program.chain_.placement.to.width)),
        pixelBytes_(SizeOf(output_.Type()) * (program.chain_.channelsFirst ? 1 : program.channels_)) {
    auto* next = command.workspace.Data<uint8_t>();
    const auto take = [&](size_t bytesPerPixel) {
      return std::exchange(next, next + bytesPerPixel * program.paddedWidth_);
    };
    for (size_t c = 0; c < 3; ++c) {
      picked_[c] = take(2);
      for (SampledRow& row : sampled_) row.channels[c] = reinterpret_cast<int16_t*>(take(2));
      blended_[c] = take(1);
    }
  }

  void Run() {
    const Rect& to = program_.chain_.placement.to;
    const int outputWidth = program_.chain_.outputSize.width;
    for (int y = 0; y < program_.chain_.outputSize.height; ++y) {
      if (y < to.y || y >= to.y + to.height) {
        WriteBorder(y, 0, outputWidth);
        continue;
      }
      WriteBorder(y, 0, to.x);
      const int row = y - to.y;
      WritePixels(y, to.x, BlendedRow(program_.rows_[row], program_.rows_[std::min(row + 1, to.height - 1)]));
      WriteBorder(y, to.x + to.width, outputWidth);
    }
  }

 private:
  struct SampledRow {
    int y = -1;
    Channels<int16_t> channels{};
  };

  // Enlarging reads each input row several times, so the last two are kept.
  const SampledRow& Sampled(int y, int keep, int upcoming) {
    for (const SampledRow& row : sampled_) {
      if (row.y == y) return row;
    }
    for (size_t c = 0; c < program_.recipe_.inputs; ++c) {
      const ComponentLayout& component = program_.layout_.components[c];
      const int planeRow = y >> component.shiftY;
      if (std::exchange(pickedRow_[c], planeRow) == planeRow) continue;
      const Tensor& plane = inputs_[component.plane];
      Pick(program_.pickers_[c], Row<uint8_t>(plane, planeRow), Row<uint8_t>(plane, upcoming >> component.shiftY),
           picked_[c]);
    }
    SampledRow& row = sampled_[sampled_[0].y == keep ? 1 : 0];
    row.y = y;
    const int16_t* weights = program_.columnWeights_.empty() ? nullptr : program_.columnWeights_.data();
    Sample(program_.recipe_, {picked_[0], picked_[1], picked_[2]}, weights, width_, row.channels);
    return row;
  }

  Channels<const uint8_t> BlendedRow(const Tap& tap, const Tap& upcoming) {
    const SampledRow& upper = Sampled(tap.first, tap.second, upcoming.first);
    const SampledRow& lower = Sampled(tap.second, tap.first, upcoming.second);
    const int16_t weight = Fraction15(tap.weight);
    for (size_t c = 0; c < program_.channels_; ++c) {
      const size_t from = program_.sampledChannel_[c];
      Blend(upper.channels[from], lower.channels[from], weight, width_, blended_[c]);
    }
    return {blended_[0], blended_[1], blended_[2]};
  }

  template <typename T>
  T* At(size_t plane, int y, int x) const {
    std::byte* row = program_.chain_.channelsFirst
                         ? Row<std::byte>(output_, static_cast<int64_t>(plane)) + y * output_.ByteStrides()[1]
                         : Row<std::byte>(output_, y);
    return reinterpret_cast<T*>(row + x * pixelBytes_);
  }

  void WritePixels(int y, int x, const Channels<const uint8_t>& pixels) const {
    const bool toFloat = program_.chain_.toFloat;
    if (program_.channels_ == 3 && !program_.chain_.channelsFirst) {
      if (toFloat) return ScaleAndInterleave(pixels, program_.gains_, program_.biases_, width_, At<float>(0, y, x));
      return Interleave(pixels, width_, At<uint8_t>(0, y, x));
    }
    for (size_t c = 0; c < program_.channels_; ++c) {
      if (toFloat) {
        Scale(pixels[c], program_.gains_[c], program_.biases_[c], width_, At<float>(c, y, x));
      } else {
        std::memcpy(At<uint8_t>(c, y, x), pixels[c], width_);
      }
    }
  }

  void WriteBorder(int y, int begin, int end) const {
    for (size_t plane = 0; begin < end && plane < program_.borderRows_.size(); ++plane) {
      std::memcpy(At<std::byte>(plane, y, begin), program_.borderRows_[plane].data(), (end - begin) * pixelBytes_);
    }
  }

  const PixelProgram& program_;
  const std::vector<Tensor>& inputs_;
  const Tensor& output_;
  size_t width_;
  size_t pixelBytes_;
  Channels<uint8_t> picked_{};
  std::array<int, 3> pickedRow_{-1, -1, -1};
  std::array<SampledRow, 2> sampled_;
  Channels<uint8_t> blended_{};
};

std::string PixelProgram::Refusal(const ImageDesc& source) {
  const auto tooShort = [](const TensorDesc& plane) { return RowBytes(plane) < static_cast<int>(BytePicker::kWindow); };
  return std::ranges::any_of(source.Planes(), tooShort) ? "the picture's rows are shorter than one vector" : "";
}

PixelProgram::PixelProgram(const PixelChain& chain)
    : chain_(chain),
      layout_(LayoutOf(chain.source.format)),
      channels_(LayoutOf(chain.target).componentCount),
      paddedWidth_((chain.placement.to.width + kBlock - 1) / kBlock * kBlock),
      recipe_(RecipeFor(chain.source, chain.target)),
      rows_(TapsFor(chain.placement.from.y, chain.placement.from.height, chain.placement.to.height,
                    chain.placement.nearest)) {
  for (size_t component = 0; component < channels_; ++component) {
    const auto channel = static_cast<size_t>(LayoutOf(chain.target).components[component].offset);
    sampledChannel_[channel] = std::min(component, recipe_.inputs - 1);
    gains_[channel] = static_cast<float>(chain.scales[channel].gain);
    biases_[channel] = static_cast<float>(chain.scales[channel].bias);
  }
  PrepareColumns();
  if (!chain.placement.border.empty()) PrepareBorder();
}

void PixelProgram::PrepareColumns() {
  const Placement& placement = chain_.placement;
  std::vector<Tap> columns = TapsFor(placement.from.x, placement.from.width, placement.to.width, placement.nearest);
  columns.resize(paddedWidth_, columns.back());
  const bool mixes = std::ranges::any_of(columns, [](const Tap& tap) { return tap.weight > 0; });
  if (mixes) {
    for (const Tap& tap : columns) columnWeights_.push_back(Fraction15(tap.weight));
  }
  const std::vector<TensorDesc> planes = chain_.source.Planes();
  for (size_t c = 0; c < recipe_.inputs; ++c) {
    const ComponentLayout& component = layout_.components[c];
    std::vector<int> places;
    for (const Tap& tap : columns) {
      places.push_back(component.ByteOf(tap.first));
      if (mixes) places.push_back(component.ByteOf(tap.second));
    }
    pickers_[c] = BytePicker(places, RowBytes(planes[component.plane]));
  }
}

void PixelProgram::PrepareBorder() {
  borderRows_.resize(chain_.channelsFirst ? channels_ : 1);
  for (int x = 0; x < chain_.outputSize.width; ++x) {
    for (size_t c = 0; c < channels_; ++c) {
      const auto level = SaturateTo<uint8_t>(chain_.placement.border[c]);
      const auto scaled = static_cast<float>(level * chain_.scales[c].gain + chain_.scales[c].bias);
      const std::span<const std::byte> bytes =
          chain_.toFloat ? std::as_bytes(std::span(&scaled, 1)) : std::as_bytes(std::span(&level, 1));
      std::vector<std::byte>& row = borderRows_[chain_.channelsFirst ? c : 0];
      row.insert(row.end(), bytes.begin(), bytes.end());
    }
  }
}

size_t PixelProgram::WorkspaceBytes() const {
  return paddedWidth_ * kWorkspaceBytesPerPixel;
}

void PixelProgram::Run(const Command& command) const {
  Pass(*this, command).Run();
}

}  // namespace MxBase
