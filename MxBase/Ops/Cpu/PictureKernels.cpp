#include "MxBase/Ops/Cpu/PictureKernels.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "MxBase/Ops/Color.h"
#include "MxBase/Ops/Cpu/PictureRows.h"
#include "MxBase/Ops/Cpu/PixelRows.h"

namespace MxBase {
namespace {

using namespace PictureRows;
using PixelRows::BytePicker;
using PixelRows::Channels;

// It keeps the tables small, and their offsets within an int.
constexpr int64_t kMostChannels = 64;

Offer TooManyChannels() {
  return {nullptr, "the picture has more than " + std::to_string(kMostChannels) + " channels"};
}

class CopyKernel final : public RowKernel {
 public:
  CopyKernel(Sampling sampling, const TensorDesc& input)
      : sampling_(std::move(sampling)),
        border_(SolidRow(sampling_.border.value, input.type, sampling_.columns.size())),
        rowBytes_(sampling_.columns.size() * PixelBytes(input)) {
    constexpr size_t kShortestRun = 64;
    for (const auto& terms : sampling_.rows) sources_.push_back(terms[0].index);
    const size_t pixel = PixelBytes(input);
    const auto column = [&](size_t x) { return sampling_.columns[x][0].index; };
    for (size_t x = 0, end = 0; x < sampling_.columns.size(); x = end) {
      const bool outside = column(x) == Border::kOutside;
      const auto continues = [&](size_t at) {
        return outside ? column(at) == Border::kOutside : column(at) == column(at - 1) + 1;
      };
      end = x + 1;
      while (end < sampling_.columns.size() && continues(end)) ++end;
      const size_t bytes = (end - x) * pixel;
      const int start = outside ? Border::kOutside : column(x) * static_cast<int>(pixel);
      if (outside || bytes >= kShortestRun) {
        pieces_.push_back({x * pixel, bytes, start});
        continue;
      }
      if (pieces_.empty() || pieces_.back().places.empty()) pieces_.push_back({x * pixel});
      pieces_.back().bytes += bytes;
      for (size_t i = 0; i < bytes; ++i) pieces_.back().places.push_back(start + static_cast<int>(i));
    }
    // The picture before its borders, which then find their bytes in the cache.
    std::iter_swap(pieces_.begin(), std::ranges::max_element(pieces_, {}, &Piece::bytes));
    const size_t inputBytes = input.shape[1] * pixel;
    for (Piece& piece : pieces_) {
      if (piece.places.size() < BytePicker::kWindow || inputBytes < BytePicker::kWindow) continue;
      piece.picked = piece.bytes / BytePicker::kWindow * BytePicker::kWindow;
      piece.picker =
          BytePicker({piece.places.data(), piece.places.data() + piece.picked}, static_cast<int>(inputBytes));
    }
  }

  RowRange RowsRead(size_t /*input*/, RowRange written) const override { return sampling_.RowsRead(written); }

  void RunRows(const Command& command, RowRange written) const override {
    const RowView in(command.inputs[0]);
    const RowView out(command.outputs[0]);

    for (int64_t y = written.begin; y < written.end; ++y) {
      if (sources_[y] == Border::kOutside) {
        std::memcpy(out[y], border_.data(), rowBytes_);
      } else if (y > written.begin && sources_[y] == sources_[y - 1]) {
        std::memcpy(out[y], out[y - 1], rowBytes_);
      } else {
        CopyRow(in[sources_[y]], in[std::max(sources_[std::min(y + 1, written.end - 1)], 0)], out[y]);
      }
    }
  }

 private:
  // A part of an output row: border, one run of the input from `start`, or bytes from scattered `places`.
  struct Piece {
    size_t offset = 0;
    size_t bytes = 0;
    int start = 0;
    std::vector<int> places{};
    size_t picked = 0;
    BytePicker picker{};
  };

  void CopyRow(const uint8_t* in, const uint8_t* upcoming, uint8_t* row) const {
    for (const Piece& piece : pieces_) {
      uint8_t* __restrict out = row + piece.offset;
      if (piece.places.empty()) {
        std::memcpy(out, piece.start == Border::kOutside ? border_.data() : in + piece.start, piece.bytes);
        continue;
      }
      if (piece.picked > 0) Pick(piece.picker, in, pieces_.size() == 1 ? upcoming : in, out);
      for (size_t i = piece.picked; i < piece.bytes; ++i) out[i] = in[piece.places[i]];
    }
  }

  Sampling sampling_;
  std::vector<uint8_t> border_;
  size_t rowBytes_;
  std::vector<int> sources_;  ///< For each output row.
  std::vector<Piece> pieces_;
};

class SeparableKernel final : public RowKernel {
 public:
  SeparableKernel(Sampling sampling, const TensorDesc& input)
      : sampling_(std::move(sampling)),
        type_(input.type),
        channels_(static_cast<size_t>(input.shape[2])),
        inputLength_(input.shape[1] * channels_),
        outputLength_(sampling_.columns.size() * channels_),
        border_(SolidRow(sampling_.border.value, type_, static_cast<size_t>(input.shape[1]))) {
    for (const std::vector<Sampling::Term>& terms : sampling_.columns) {
      counts_.push_back(static_cast<int>(terms.size()));
      for (const Sampling::Term& term : terms) {
        // The border's color lies just after the summed row.
        const size_t offset = term.index == Border::kOutside ? inputLength_ : term.index * channels_;
        terms_.push_back({static_cast<int>(offset), static_cast<float>(term.weight)});
      }
    }
    FindSlidingPart();
    sampling_.columns.clear();
  }

  size_t WorkspaceBytes() const override {
    return (inputLength_ + channels_ + outputLength_ + 2 * kSlack) * sizeof(float);
  }

  RowRange RowsRead(size_t /*input*/, RowRange written) const override { return sampling_.RowsRead(written); }

  void RunRows(const Command& command, RowRange written) const override {
    const RowView in(command.inputs[0]);
    const RowView out(command.outputs[0]);
    auto* summed = command.workspace.Data<float>();
    float* result = summed + inputLength_ + channels_ + kSlack;
    std::fill(summed + inputLength_, result, 0.0F);
    std::ranges::copy(sampling_.border.value, summed + inputLength_);
    std::vector<WeightedRow> shifted;
    shifted.reserve(slidingTerms_.size());
    for (const WeightedColumn& term : slidingTerms_)
      shifted.push_back({reinterpret_cast<uint8_t*>(summed + term.offset), term.weight});
    std::vector<WeightedRow> rows;
    for (int64_t y = written.begin; y < written.end; ++y) {
      rows.clear();
      for (const Sampling::Term& term : sampling_.rows[y]) {
        rows.push_back(
            {term.index == Border::kOutside ? border_.data() : in[term.index], static_cast<float>(term.weight)});
      }
      SumRows(type_, rows, inputLength_, summed);
      SumColumns(summed, std::span(counts_).first(slideBegin_), terms_.data(), channels_, result);
      SumRows(DataType::Float32, shifted, (slideEnd_ - slideBegin_) * channels_, result + slideBegin_ * channels_);
      SumColumns(summed, std::span(counts_).subspan(slideEnd_), terms_.data() + termsBeforeSlideEnd_, channels_,
                 result + slideEnd_ * channels_);
      Narrow(type_, result, outputLength_, out[y]);
    }
  }

 private:
  // Around the middle of a blur's row, each pixel's terms are its neighbor's moved by one. Whole vectors can sum those.
  void FindSlidingPart() {
    const Sampling::Axis& columns = sampling_.columns;
    const auto slides = [&](size_t x) {
      return std::ranges::equal(
          columns[x - 1], columns[x], [](const Sampling::Term& left, const Sampling::Term& right) {
            return left.index != Border::kOutside && right.index == left.index + 1 && right.weight == left.weight;
          });
    };
    slideBegin_ = columns.size() / 2;
    slideEnd_ = slideBegin_ + 1;
    while (slideBegin_ > 0 && slides(slideBegin_)) --slideBegin_;
    while (slideEnd_ < columns.size() && slides(slideEnd_)) ++slideEnd_;
    termsBeforeSlideEnd_ = std::accumulate(counts_.data(), counts_.data() + slideEnd_, size_t{0});
    const WeightedColumn* first =
        terms_.data() + std::accumulate(counts_.data(), counts_.data() + slideBegin_, size_t{0});
    slidingTerms_.assign(first, first + counts_[slideBegin_]);
  }

  Sampling sampling_;
  DataType type_;
  size_t channels_;
  size_t inputLength_;
  size_t outputLength_;
  std::vector<uint8_t> border_;
  std::vector<int> counts_;
  std::vector<WeightedColumn> terms_;
  size_t slideBegin_ = 0;
  size_t slideEnd_ = 0;
  size_t termsBeforeSlideEnd_ = 0;
  std::vector<WeightedColumn> slidingTerms_;  ///< Those of the pixel at slideBegin_.
};

// Unpacks each row to three full planes, weighs those into the target's components, and packs them.
class PlanarColorKernel final : public RowKernel {
 public:
  PlanarColorKernel(const ImageDesc& source, PixelFormat target)
      : from_(LayoutOf(source.format)),
        to_(LayoutOf(target)),
        width_(static_cast<size_t>(source.size.width)),
        halfWidth_((width_ + 1) / 2),
        pitch_((width_ + 64) / 64 * 64) {
    const ColorReader reader(source, target);
    const std::array<double, 3> middle = reader.Convert({128, 128, 128});
    for (size_t in = 0; in < 3; ++in) {
      std::array<double, 3> step{128, 128, 128};
      ++step[in];
      step = reader.Convert(step);
      for (size_t out = 0; out < 3; ++out) weights_[out].Set(in, step[out] - middle[out], middle[out]);
    }
  }

  size_t WorkspaceBytes() const override { return kScratchRows * pitch_; }
  Locality GetLocality() const override { return to_.PlaneCount() == 1 ? Locality::Rows : Locality::Whole; }

  RowRange RowsRead(size_t input, RowRange written) const override {
    const int shift = from_.OfPlane(input).shiftY;
    return {written.begin >> shift, ((written.end - 1) >> shift) + 1};
  }

  void RunRows(const Command& command, RowRange written) const override {
    Planes in;
    Planes out;
    for (size_t c = 0; c < from_.componentCount; ++c) in[c] = RowView(command.inputs[from_.components[c].plane]);
    for (size_t c = 0; c < to_.componentCount; ++c) out[c] = RowView(command.outputs[to_.components[c].plane]);
    Scratch scratch;
    auto* next = command.workspace.Data<uint8_t>();
    for (Channels<uint8_t>& rows : scratch) {
      for (uint8_t*& row : rows) row = std::exchange(next, next + pitch_);
    }
    const ComponentLayout& chroma = to_.components[1];
    for (int64_t y = written.begin; y < written.end; y += 1 << chroma.shiftY) {
      const Channels<const uint8_t> upper = Unpack(in, y, scratch[0], scratch[2]);
      if (chroma.shiftX == 0) {
        PackFull(upper, out, y, scratch[2]);
        continue;
      }
      Channels<const uint8_t> lower = upper;
      if (chroma.shiftY > 0 && y + 1 < written.end) {
        lower = Unpack(in, y + 1, scratch[1], scratch[2]);
        Weigh(lower, {weights_.data(), 1}, width_, {out[0][y + 1]});
      }
      PackSubsampled(upper, lower, out, y, scratch);
    }
  }

 private:
  static constexpr size_t kScratchRows = 12;
  using Planes = std::array<RowView, 3>;  ///< For each component.
  using Scratch = std::array<Channels<uint8_t>, kScratchRows / 3>;

  Channels<const uint8_t> Unpack(const Planes& in, int64_t y, const Channels<uint8_t>& full,
                                 const Channels<uint8_t>& spare) const {
    const auto& [first, second, third] = from_.components;
    const uint8_t* luma = in[0][y];
    if (first.step == 3) {
      Split3(luma, width_, full);
      return {full[first.offset], full[second.offset], full[third.offset]};
    }
    const uint8_t* pairs = spare[2];
    if (first.step == 2) {
      Split2(luma, width_, first.offset == 0 ? full[0] : spare[2], first.offset == 0 ? spare[2] : full[0]);
      luma = full[0];
    }
    if (from_.componentCount == 1 || to_.componentCount == 1) return {luma, luma, luma};
    const uint8_t* u = in[1][y >> second.shiftY];
    const uint8_t* v = in[2][y >> third.shiftY];
    if (second.shiftX == 0) return {luma, u, v};
    if (second.step > 1) {
      Split2(first.step == 2 ? pairs : u, halfWidth_, spare[0], spare[1]);
      u = spare[second.offset < third.offset ? 0 : 1];
      v = spare[second.offset < third.offset ? 1 : 0];
    }
    Merge2(u, u, halfWidth_, full[1]);
    Merge2(v, v, halfWidth_, full[2]);
    return {luma, full[1], full[2]};
  }

  void PackFull(const Channels<const uint8_t>& pixels, const Planes& out, int64_t y,
                const Channels<uint8_t>& spare) const {
    const auto& [first, second, third] = to_.components;
    if (first.step == 1) {
      return Weigh(pixels, {weights_.data(), to_.componentCount}, width_, {out[0][y], out[1][y], out[2][y]});
    }
    Weigh(pixels, weights_, width_, {spare[first.offset], spare[second.offset], spare[third.offset]});
    PixelRows::Interleave({spare[0], spare[1], spare[2]}, width_, out[0][y]);
  }

  void PackSubsampled(const Channels<const uint8_t>& upper, const Channels<const uint8_t>& lower, const Planes& out,
                      int64_t y, const Scratch& scratch) const {
    const auto& [first, second, third] = to_.components;
    const Channels<uint8_t>& halves = scratch[2];
    const auto [luma, u, v] = scratch[3];
    const int64_t chromaRow = y >> second.shiftY;
    Weigh(upper, {weights_.data(), 1}, width_, {first.step == 1 ? out[0][y] : luma});
    for (size_t c = 0; c < 3; ++c) Halve(upper[c], lower[c], width_, halves[c]);
    const Channels<uint8_t> chroma =
        second.step == 1 ? Channels<uint8_t>{out[1][chromaRow], out[2][chromaRow]} : Channels<uint8_t>{u, v};
    Weigh({halves[0], halves[1], halves[2]}, {&weights_[1], 2}, halfWidth_, chroma);
    if (second.step == 1) return;
    uint8_t* pairs = first.step == 1 ? out[1][chromaRow] : halves[0];
    Merge2(second.offset < third.offset ? u : v, second.offset < third.offset ? v : u, halfWidth_, pairs);
    if (first.step == 2) Merge2(first.offset == 0 ? luma : pairs, first.offset == 0 ? pairs : luma, width_, out[0][y]);
  }

  const PixelLayout& from_;
  const PixelLayout& to_;
  size_t width_;
  size_t halfWidth_;
  size_t pitch_;
  std::array<ColorWeights, 3> weights_;
};

// Repeats each pixel's share for all of its channels, and then works element by element.
class BlendKernel final : public Kernel {
 public:
  explicit BlendKernel(const OpProblem& problem)
      : masks_(problem.Name() == "mask_blend"),
        type_(problem.inputs[0].type),
        pixelBytes_(PixelBytes(problem.inputs[0])),
        shareBytes_(PixelBytes(problem.inputs[2])),
        chunk_(std::max<size_t>(64 / pixelBytes_, 1) * BytePicker::kWindow) {
    std::vector<int> places(chunk_ * pixelBytes_);
    for (size_t i = 0; i < places.size(); ++i)
      places[i] = static_cast<int>(i / pixelBytes_ * shareBytes_ + i % shareBytes_);
    repeater_ = BytePicker(places, static_cast<int>(chunk_ * shareBytes_));
  }

  Locality GetLocality() const override { return Locality::Elements; }

  void Run(const Command& command) const override {
    const RowView front(command.inputs[0]);
    const RowView back(command.inputs[1]);
    const RowView shares(command.inputs[2]);
    const RowView out(command.outputs[0]);
    const Shape& shape = command.outputs[0].GetShape();
    const auto width = static_cast<size_t>(shape[1]);
    alignas(64) std::array<uint8_t, kChunkBytes> repeated;
    alignas(64) std::array<uint8_t, kChunkBytes> last{};
    for (int64_t y = 0; y < shape[0]; ++y) {
      for (size_t x = 0; x < width; x += chunk_) {
        const size_t count = std::min(chunk_, width - x);
        const uint8_t* share = shares[y] + x * shareBytes_;
        if (shareBytes_ != pixelBytes_) {
          // The picker reads a whole chunk.
          if (count < chunk_) share = static_cast<uint8_t*>(std::memcpy(last.data(), share, count * shareBytes_));
          Pick(repeater_, share, share, repeated.data());
          share = repeated.data();
        }
        const size_t at = x * pixelBytes_;
        if (masks_) {
          Select(front[y] + at, back[y] + at, share, count * pixelBytes_, out[y] + at);
        } else {
          Mix(type_, front[y] + at, back[y] + at, share, count * pixelBytes_ / shareBytes_, out[y] + at);
        }
      }
    }
  }

 private:
  static constexpr size_t kChunkBytes = kMostChannels * sizeof(float) * BytePicker::kWindow;

  bool masks_;
  DataType type_;
  size_t pixelBytes_;
  size_t shareBytes_;
  size_t chunk_;  ///< In pixels.
  BytePicker repeater_;
};

// In strips of input rows, few enough to stay in the cache while their columns are read.
template <size_t kPixel>
void TurnPixels(const Command& command, bool clockwise) {
  constexpr int64_t kStrip = 128;
  const RowView in(command.inputs[0]);
  const RowView out(command.outputs[0]);
  const int64_t height = command.outputs[0].GetShape()[0];
  const int64_t width = command.outputs[0].GetShape()[1];
  const int64_t inStep = clockwise ? -in.stride : in.stride;
  const int64_t outStep = clockwise ? out.stride : -out.stride;
  for (int64_t left = 0; left < width; left += kStrip) {
    const int64_t count = std::min(kStrip, width - left);
    const uint8_t* strip = in[clockwise ? width - 1 - left : left];
    uint8_t* turned = out[clockwise ? 0 : height - 1] + left * kPixel;
    for (int64_t column = Transpose(kPixel, strip, inStep, count, height, turned, outStep); column < height; ++column) {
      const uint8_t* from = strip + column * kPixel;
      uint8_t* to = turned + column * outStep;
      // One wider move is cheaper than two, wherever a next pixel is there to be read and overwritten.
      const int64_t wide = column + 1 < height ? count - 1 : 0;
#pragma GCC unroll 4
      for (int64_t x = 0; x < wide; ++x) std::memcpy(to + x * kPixel, from + x * inStep, std::bit_ceil(kPixel));
      for (int64_t x = wide; x < count; ++x) std::memcpy(to + x * kPixel, from + x * inStep, kPixel);
    }
  }
}

}  // namespace

KernelVariant CopyVariant(Sampling (*samplingOf)(const OpProblem&)) {
  return {"copy", [samplingOf](const OpProblem& problem) -> Offer {
            if (problem.inputs[0].shape[2] > kMostChannels) return TooManyChannels();
            Sampling sampling = samplingOf(problem);
            const auto mixes = [](const std::vector<Sampling::Term>& terms) { return terms.size() > 1; };
            if (std::ranges::any_of(sampling.rows, mixes) || std::ranges::any_of(sampling.columns, mixes)) {
              return {nullptr, "pixels are mixed, not only moved"};
            }
            return {std::make_shared<CopyKernel>(std::move(sampling), problem.inputs[0])};
          }};
}

KernelVariant SeparableVariant(Sampling (*samplingOf)(const OpProblem&)) {
  return {"separable", [samplingOf](const OpProblem& problem) -> Offer {
            if (problem.inputs[0].shape[2] > kMostChannels) return TooManyChannels();
            if (problem.inputs[0].type == DataType::Int32) return {nullptr, "float32 cannot hold every int32"};
            return {std::make_shared<SeparableKernel>(samplingOf(problem), problem.inputs[0])};
          }};
}

KernelVariant PlanarColorVariant() {
  return {"planar", [](const OpProblem& problem) -> Offer {
            if (problem.inputs[0].type != DataType::UInt8) return {nullptr, "it takes uint8 only"};
            return {std::make_shared<PlanarColorKernel>(ColorSourceOf(problem), ColorTargetOf(problem))};
          }};
}

KernelVariant BlendVariant() {
  return {"simd", [](const OpProblem& problem) -> Offer {
            if (problem.inputs[0].shape[2] > kMostChannels) return TooManyChannels();
            return {std::make_shared<BlendKernel>(problem)};
          }};
}

Offer QuarterTurnKernel(const TensorDesc& input, bool clockwise) {
  constexpr std::array<std::pair<size_t, void (*)(const Command&, bool)>, 8> kTurns{{{1, &TurnPixels<1>},
                                                                                     {2, &TurnPixels<2>},
                                                                                     {3, &TurnPixels<3>},
                                                                                     {4, &TurnPixels<4>},
                                                                                     {6, &TurnPixels<6>},
                                                                                     {8, &TurnPixels<8>},
                                                                                     {12, &TurnPixels<12>},
                                                                                     {16, &TurnPixels<16>}}};
  for (const auto& [bytes, function] : kTurns) {
    if (bytes != PixelBytes(input)) continue;
    return {MakeKernel([turn = function, clockwise](const Command& command) { turn(command, clockwise); })};
  }
  return {nullptr, "it has no loop for pixels of " + std::to_string(PixelBytes(input)) + " bytes"};
}

}  // namespace MxBase
