#pragma once

#include <vector>

#include "MxBase/Core/Geometry.h"
#include "MxBase/Core/Params.h"

// Works out how the levels of a picture, 0 to 255, became the values of a tensor.
namespace MxBase {

/// Row by row, with the channels last.
struct Pixels {
  Size size;
  int channels = 0;
  std::vector<float> values;

  float At(int x, int y, int channel) const {
    return values[(static_cast<size_t>(y) * size.width + x) * channels + channel];
  }
};

/// The best straight line from levels to values in each channel.
struct LevelFit {
  struct Line {
    double slope = 0;
    double meanLevel = 0;
    double meanValue = 0;
    /// The standard deviation of the levels.
    double spread = 0;
    /// The mean of the values outside the picture.
    double padding = 0;
  };

  std::vector<Line> lines;
  bool padded = false;
  /// What the lines leave unexplained, as a root mean square in levels; infinite if a line does not rise.
  double error = 0;
  /// The same for the means of small blocks, which hardly depend on the interpolation.
  double coarseError = 0;
};

/// `shown` is the part of both that the picture covers.
LevelFit FitLevels(const Pixels& levels, const Pixels& values, const Rect& shown);

/// `divide_by`, `mean`, `std` and `pad_value` for those lines: the card's where they will do, or else usual ones.
Params NormalizationFor(const LevelFit& fit, const Params& card);

/// The value of a key that has one number for all channels, or one for each.
double OfChannel(const Value::Numbers& numbers, size_t channel);

}  // namespace MxBase
