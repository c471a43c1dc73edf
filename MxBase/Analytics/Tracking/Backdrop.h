#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "MxBase/Runtime/Image.h"

namespace MxBase {

/// What a fixed camera shows when no tracked object is in the way: the brightness of a grid of points.
class Backdrop {
 public:
  static constexpr int kColumns = 128;
  static constexpr int kRows = 72;

  /// For each point of the grid over `area` of a picture: a plane, a row, and a byte of that row.
  static std::vector<std::array<int32_t, 3>> PlacesIn(const ImageDesc& picture, const Box& area);
  /// The bytes at those places. `picture` must be in memory that the host can read.
  static std::vector<uint8_t> SamplesOf(const Image& picture, const Box& area);

  /// Takes the bytes at those places in a new frame, or none if the frame has no pixels.
  void Show(std::span<const uint8_t> samples, Size frame);
  /// The share of the middle of a box that differs from the backdrop. Nothing, if that is not known.
  std::optional<float> Contrast(const Box& box) const;
  /// Whether a contrast says that nothing is there but the backdrop.
  static bool IsBare(std::optional<float> contrast);
  /// Lets the frame become the backdrop, bit by bit, outside the boxes.
  void Learn(float seconds, std::span<const Box> occupied);

 private:
  struct Cells {
    int left = 0;
    int top = 0;
    int right = 0;
    int bottom = 0;
  };

  Cells CellsOf(const Box& box) const;
  bool Differs(size_t cell) const;

  Size frame_;
  std::vector<uint8_t> shown_;
  std::vector<float> levels_;
  /// For how long each point has been learned.
  std::vector<float> seconds_;
};

}  // namespace MxBase
