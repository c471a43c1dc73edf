#pragma once

#include <array>
#include <span>

#include "MxBase/Runtime/Image.h"

namespace MxBase {

/// The mean brightness and color of four bands down the middle of a box, such as a coat and trousers.
struct ColorCue {
  static constexpr size_t kSamples = 240;
  /// A plane, a row, and a byte of that row.
  using Place = std::array<int32_t, 3>;

  /// The two halves of Of, for a picture that the host cannot read.
  static std::array<Place, kSamples> PlacesIn(const ImageDesc& picture, const Box& box);
  static ColorCue OfSamples(PixelFormat format, std::span<const uint8_t, kSamples> samples);
  /// `picture` must be in memory that the host can read.
  static ColorCue Of(const Image& picture, const Box& box);

  /// The mean difference, in levels.
  float DistanceTo(const ColorCue& other) const;
  void MoveToward(const ColorCue& other, float share);

  std::array<float, 12> levels{};
};

}  // namespace MxBase
