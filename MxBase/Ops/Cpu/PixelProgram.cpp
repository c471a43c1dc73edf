#include "MxBase/Ops/Cpu/PixelProgram.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "MxBase/Ops/Color.h"
#include "MxBase/Runtime/Elements.h"

namespace MxBase {
namespace {

using namespace PixelRows;

// For each of three channels: two picked bytes, two sampled rows of int16, and one blended byte.
constexpr size_t kWorkspaceBytesPerPixel = size_t{3} * (2 + 4 + 1);

int16_t Fraction15(double value) {
  return static_cast<int16_t>(std::clamp(value * 32768 + std::copysign(0.5, value), -32768.0, 32767.0));
}

// The weights are whole numbers below kWholeWeight. Positions are rounded to float and, as in OpenCV, keep their
// weight at the edges.
std::vector<Tap> WholeTaps(int start, int length, int count, Interpolation interpolation) {
  if (interpolation == Interpolation::Nearest) return TapsFor(start, length, count, true);
  const double scale = 1 / (static_cast<double>(count) / length);
  std::vector<Tap> taps(static_cast<size_t>(count));
  for (int i = 0; i < count; ++i) {
    const auto position = static_cast<float>((i + 0.5) * scale - 0.5);
    const auto steps = static_cast<int>(std::lrint(position * kWholeWeight)) + kWholeWeight;
    const int first = steps / kWholeWeight - 1;
    const int weight = steps % kWholeWeight;
    taps[i] = {start + std::clamp(first, 0, length - 1),
               start + std::clamp(first + (weight > 0 ? 1 : 0), 0, length - 1), static_cast<double>(weight)};
  }
  return taps;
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
  Pass(const PixelProgram& program, const Command& command, std::byte* output, const Shape& strides)
      : program_(program),
        output_(output),
        planeStride_(program.chain_.channelsFirst ? strides[0] : 0),
        rowStride_(strides[program.RowAxis()]),
        width_(program.chain_.placement.to.width * program.packed_),
        pixelBytes_((program.chain_.toFloat ? sizeof(float) : 1) *
                    (program.chain_.channelsFirst ? 1 : program.channels_ * program.packed_)) {
    auto* next = command.workspace.Data<uint8_t>();
    const auto take = [&](size_t bytesPerPixel) {
      return std::exchange(next, next + bytesPerPixel * program.paddedWidth_);
    };
    for (size_t c = 0; c < 3; ++c) {
      picked_[c] = take(2);
      for (SampledRow& row : sampled_) row.channels[c] = reinterpret_cast<int16_t*>(take(2));
      blended_[c] = take(1);
    }
    for (size_t c = 0; c < program.recipe_.inputs; ++c)
      inputs_[c] = RowView(command.inputs[program.layout_.components[c].plane]);
  }

  void Run(RowRange written) {
    const Rect& to = program_.chain_.placement.to;
    // Narrow rows are done sooner than memory answers.
    const int rowsAhead = to.width < 256 ? 4 : 1;
    const int outputWidth = program_.chain_.outputSize.width;
    for (auto y = static_cast<int>(written.begin); y < written.end; ++y) {
      if (y < to.y || y >= to.y + to.height) {
        WriteBorder(y, 0, outputWidth);
        continue;
      }
      WriteBorder(y, 0, to.x);
      const int row = y - to.y;
      WriteRow(y, to.x, program_.rows_[row], program_.rows_[std::min(row + rowsAhead, to.height - 1)]);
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
      Pick(program_.pickers_[c], inputs_[c][planeRow], inputs_[c][upcoming >> component.shiftY], picked_[c]);
    }
    SampledRow& row = sampled_[sampled_[0].y == keep ? 1 : 0];
    row.y = y;
    const int16_t* weights = program_.columnWeights_.empty() ? nullptr : program_.columnWeights_.data();
    Sample(program_.recipe_, {picked_[0], picked_[1], picked_[2]}, weights, width_, row.channels);
    return row;
  }

  void WriteRow(int y, int x, const Tap& tap, const Tap& upcoming) {
    const SampledRow& upper = Sampled(tap.first, tap.second, upcoming.first);
    const SampledRow& lower = Sampled(tap.second, tap.first, upcoming.second);
    const auto weight = static_cast<int16_t>(tap.weight);
    if (program_.chain_.toFloat && pixelBytes_ == sizeof(float) && width_ % kBlock == 0) {
      const auto ordered = [&](const SampledRow& row) {
        const auto& from = program_.sampledChannel_;
        return Channels<const int16_t>{row.channels[from[0]], row.channels[from[1]], row.channels[from[2]]};
      };
      Channels<float> out{};
      for (size_t c = 0; c < program_.channels_; ++c) out[c] = At<float>(c, y, x);
      return BlendAndScale(ordered(upper), ordered(lower), weight, program_.gains_, program_.biases_,
                           program_.channels_, width_, out);
    }
    for (size_t c = 0; c < program_.channels_; ++c) {
      const size_t from = program_.sampledChannel_[c];
      Blend(upper.channels[from], lower.channels[from], weight, width_, blended_[c]);
    }
    WritePixels(y, x, {blended_[0], blended_[1], blended_[2]});
  }

  template <typename T>
  T* At(size_t plane, int y, int x) const {
    return reinterpret_cast<T*>(output_ + static_cast<int64_t>(plane) * planeStride_ + y * rowStride_ +
                                x * pixelBytes_);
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
  std::array<RowView, 3> inputs_;  ///< For each component.
  std::byte* output_;
  int64_t planeStride_;
  int64_t rowStride_;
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
      packed_(chain.source.format == chain.target && !chain.toFloat && !chain.channelsFirst
                  ? LayoutOf(chain.target).componentCount
                  : 1),
      layout_(LayoutOf(packed_ > 1 ? PixelFormat::Gray : chain.source.format)),
      channels_(LayoutOf(chain.target).componentCount / packed_),
      paddedWidth_((chain.placement.to.width * packed_ + kBlock - 1) / kBlock * kBlock),
      recipe_(RecipeFor(chain.source, chain.target)),
      rows_(WholeTaps(chain.placement.from.y, chain.placement.from.height, chain.placement.to.height,
                      chain.placement.interpolation)) {
  recipe_.inputs /= packed_;
  for (size_t component = 0; component < channels_ * packed_; ++component) {
    const auto channel = static_cast<size_t>(LayoutOf(chain.target).components[component].offset);
    sampledChannel_[channel] = std::min(component, recipe_.inputs - 1);
    gains_[channel] = static_cast<float>(chain.scales[channel].gain);
    biases_[channel] = static_cast<float>(chain.scales[channel].bias);
  }
  PrepareColumns();
  if (!chain.placement.border.value.empty()) PrepareBorder();
}

void PixelProgram::PrepareColumns() {
  const Placement& placement = chain_.placement;
  std::vector<Tap> columns =
      WholeTaps(placement.from.x, placement.from.width, placement.to.width, placement.interpolation);
  if (packed_ > 1) {
    for (const Tap& tap : std::exchange(columns, {})) {
      for (int c = 0; c < 3; ++c) columns.push_back({3 * tap.first + c, 3 * tap.second + c, tap.weight});
    }
  }
  columns.resize(paddedWidth_, columns.back());
  const bool mixes = std::ranges::any_of(columns, [](const Tap& tap) { return tap.weight > 0; });
  if (mixes) {
    columnWeights_.reserve(columns.size());
    for (const Tap& tap : columns) columnWeights_.push_back(ColumnWeight(static_cast<int>(tap.weight)));
  }
  const std::vector<TensorDesc> planes = chain_.source.Planes();
  for (size_t c = 0; c < recipe_.inputs; ++c) {
    const ComponentLayout& component = layout_.components[c];
    // Planar U and V lie alike.
    if (c == 2 && component.offset == layout_.components[1].offset) {
      pickers_[2] = pickers_[1];
      continue;
    }
    std::vector<int> places(columns.size() * (mixes ? 2 : 1));
    int* place = places.data();
    for (const Tap& tap : columns) {
      *place++ = component.ByteOf(tap.first);
      if (mixes) *place++ = component.ByteOf(tap.second);
    }
    pickers_[c] = BytePicker(places, RowBytes(planes[component.plane]));
  }
}

void PixelProgram::PrepareBorder() {
  borderRows_.resize(chain_.channelsFirst ? channels_ : 1);
  for (int x = 0; x < chain_.outputSize.width; ++x) {
    for (size_t c = 0; c < channels_ * packed_; ++c) {
      const auto level = SaturateTo<uint8_t>(chain_.placement.border.value[c]);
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

RowRange PixelProgram::RowsRead(size_t input, RowRange written) const {
  const Rect& to = chain_.placement.to;
  const int64_t begin = std::max<int64_t>(written.begin - to.y, 0);
  const int64_t end = std::min<int64_t>(written.end - to.y, to.height);
  if (begin >= end) return {};
  const int shift = layout_.OfPlane(input).shiftY;
  return {rows_[begin].first >> shift, (rows_[end - 1].second >> shift) + 1};
}

void PixelProgram::RunRows(const Command& command, RowRange written) const {
  RunInto(command, command.outputs[0].Data(), command.outputs[0].ByteStrides(), written);
}

void PixelProgram::RunInto(const Command& command, std::byte* output, const Shape& strides, RowRange written) const {
  Pass(*this, command, output, strides).Run(written);
}

}  // namespace MxBase
