#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

// The SIMD loops of a pixel pass. Each handles one row, and picks the instruction set when it is called.
namespace MxBase::PixelRows {

/// Scratch rows are padded to a multiple of this many pixels, so that loops over them need no remainder.
constexpr size_t kBlock = 32;

/// A converted color is an int16 with this many fractional bits, and a sampled row has one more.
constexpr int kFractionBits = 6;

/// Weights count in these steps, and sums are cut short where OpenCV cuts them, so that bytes come out as from
/// cv2.resize. Rounding otherwise changes an eighth of them by 1, which moves a detector's scores by 0.03.
constexpr int kWholeWeight = 2048;

/// As Sample takes it. `weight` is less than kWholeWeight.
constexpr int16_t ColumnWeight(int weight) {
  return static_cast<int16_t>((weight - kWholeWeight / 2) * (65536 / kWholeWeight));
}

/// Gathers bytes from fixed places in a row, 16 at a time, by table look-ups in a few 16-byte windows. On x86 that is
/// several times as fast as gather instructions.
struct BytePicker {
  static constexpr size_t kWindow = 16;
  using Lookup = std::array<uint8_t, kWindow>;  ///< 0x80 where the byte comes from another window.

  BytePicker() = default;
  /// `places` holds a multiple of 16 entries; `rowBytes` is at least 16. No window reaches past the row.
  BytePicker(const std::vector<int>& places, int rowBytes);

  size_t windowsPerGroup = 1;
  std::vector<int32_t> windowStarts;
  std::vector<Lookup> lookups;
};

/// Multipliers with 15 fractional bits, scaled as the loops expect.
struct ColorRecipe {
  enum class Kind { Copy, YuvToRgb, LumaToGray, RgbToGray };
  Kind kind = Kind::Copy;
  size_t inputs = 1;
  int16_t lumaOffset = 0;
  int16_t halfLumaGain = 0;
  std::array<int16_t, 4> quarterChromaGains{};  ///< Red from V, green from U, green from V, blue from U.
  std::array<int16_t, 3> halfGrayWeights{};
};

template <typename T>
using Channels = std::array<T*, 3>;

/// Also prefetches the row `upcoming`: shrinking skips rows, which the processor does not foresee.
void Pick(const BytePicker& picker, const uint8_t* row, const uint8_t* upcoming, uint8_t* picked);

/// Converts picked components to R, G, B or gray. With `weights`, each pixel was picked as a left and a right
/// neighbor, and both are converted before they are mixed: mixing YUV first would go wrong where colors clip.
void Sample(const ColorRecipe& recipe, const Channels<const uint8_t>& picked, const int16_t* weights, size_t width,
            const Channels<int16_t>& out);

/// Mixes two sampled rows and rounds to bytes. `weight` is the lower one's, out of kWholeWeight.
void Blend(const int16_t* upper, const int16_t* lower, int16_t weight, size_t width, uint8_t* out);

/// Blend and Scale in one step, to separate planes. `width` is a multiple of kBlock.
void BlendAndScale(const Channels<const int16_t>& upper, const Channels<const int16_t>& lower, int16_t weight,
                   const std::array<float, 3>& gains, const std::array<float, 3>& biases, size_t channels, size_t width,
                   const Channels<float>& out);

/// These write exactly `width` pixels.
void Interleave(const Channels<const uint8_t>& in, size_t width, uint8_t* out);
void Scale(const uint8_t* in, float gain, float bias, size_t width, float* out);
void ScaleAndInterleave(const Channels<const uint8_t>& in, const std::array<float, 3>& gains,
                        const std::array<float, 3>& biases, size_t width, float* out);

}  // namespace MxBase::PixelRows
