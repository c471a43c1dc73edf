#include "MxBase/Model/Verify/LevelFit.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace MxBase {
namespace {

using Numbers = Value::Numbers;
using Line = LevelFit::Line;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

double Square(double value) {
  return value * value;
}

double Mean(const Numbers& numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), 0.0) / static_cast<double>(numbers.size());
}

Numbers BlockMeans(const Pixels& pixels, int channel, const Rect& shown) {
  const int side = std::clamp(std::min(shown.width, shown.height) / 8, 1, 16);
  const int columns = shown.width / side;
  const int rows = shown.height / side;
  Numbers means(static_cast<size_t>(columns) * rows);
  for (int y = 0; y < rows * side; ++y) {
    for (int column = 0; column < columns; ++column) {
      double sum = 0;
      for (int x = column * side; x < (column + 1) * side; ++x) sum += pixels.At(shown.x + x, shown.y + y, channel);
      means[y / side * columns + column] += sum / (side * side);
    }
  }
  return means;
}

Line LineThrough(const Numbers& levels, const Numbers& values) {
  Line line{.meanLevel = Mean(levels), .meanValue = Mean(values)};
  double variance = 0;
  double covariance = 0;
  for (size_t i = 0; i < levels.size(); ++i) {
    variance += Square(levels[i] - line.meanLevel);
    covariance += (levels[i] - line.meanLevel) * (values[i] - line.meanValue);
  }
  line.spread = std::sqrt(variance / static_cast<double>(levels.size()));
  line.slope = line.spread > 1 ? covariance / variance : 0;
  return line;
}

double Miss(const Line& line, double level, double value) {
  return (value - line.meanValue) / line.slope - (level - line.meanLevel);
}

// The most by which a normalization strays from the lines over the levels that the picture has, in levels.
double Stray(const LevelFit& fit, double divisor, const Numbers& mean, const Numbers& deviation) {
  double most = 0;
  for (size_t channel = 0; channel < fit.lines.size(); ++channel) {
    const Line& line = fit.lines[channel];
    for (const double level : {line.meanLevel - 1.5 * line.spread, line.meanLevel + 1.5 * line.spread}) {
      const double value = (level / divisor - OfChannel(mean, channel)) / OfChannel(deviation, channel);
      most = std::max(most, std::abs(Miss(line, level, value)));
    }
  }
  return most;
}

Numbers Rounded(Numbers numbers, double step) {
  const double inverse = std::round(1 / step);
  // Adding zero turns -0 into 0.
  for (double& number : numbers) number = std::round(number * inverse) / inverse + 0.0;
  if (std::ranges::count(numbers, numbers[0]) == std::ssize(numbers)) numbers.resize(1);
  return numbers;
}

struct Choice {
  Numbers numbers;
  /// The card's are free, usual ones cheap, and measured ones dearer with each digit.
  double cost = 0;
};

std::vector<Choice> Choices(const Numbers& card, const std::vector<Numbers>& usual, const Numbers& measured) {
  std::vector<Choice> choices{{card, 0}};
  for (const Numbers& numbers : usual) {
    if (numbers.size() > measured.size()) continue;
    choices.push_back({numbers, 1});
    choices.push_back({{numbers.rbegin(), numbers.rend()}, 1});
  }
  for (int digits = 0; digits <= 7; ++digits)
    choices.push_back({Rounded(measured, std::pow(10, -digits)), 2 + 0.1 * digits});
  return choices;
}

Numbers PadValue(const LevelFit& fit, const Params& normalization, const Numbers& card) {
  Numbers levels;
  bool asInCard = true;
  for (size_t channel = 0; channel < fit.lines.size(); ++channel) {
    const double scaled = fit.lines[channel].padding * OfChannel(normalization.Numbers("std"), channel) +
                          OfChannel(normalization.Numbers("mean"), channel);
    levels.push_back(std::clamp(scaled * normalization.Number("divide_by"), 0.0, 255.0));
    asInCard = asInCard && std::abs(levels.back() - OfChannel(card, channel)) < 0.75;
  }
  return asInCard ? card : Rounded(levels, 1);
}

}  // namespace

double OfChannel(const Value::Numbers& numbers, size_t channel) {
  return numbers[std::min(channel, numbers.size() - 1)];
}

LevelFit FitLevels(const Pixels& levels, const Pixels& values, const Rect& shown) {
  const double area = static_cast<double>(values.size.width) * values.size.height;
  const double padArea = area - static_cast<double>(shown.width) * shown.height;
  LevelFit fit{.padded = padArea > 0};
  for (int channel = 0; channel < values.channels; ++channel) {
    const Numbers coarseLevels = BlockMeans(levels, channel, shown);
    const Numbers coarseValues = BlockMeans(values, channel, shown);
    Line& line = fit.lines.emplace_back(LineThrough(coarseLevels, coarseValues));
    if (line.slope <= 0) return {.error = kInfinity, .coarseError = kInfinity};
    for (size_t i = 0; i < coarseLevels.size(); ++i)
      fit.coarseError +=
          Square(Miss(line, coarseLevels[i], coarseValues[i])) / static_cast<double>(coarseLevels.size());

    double misses = 0;
    double padSquares = 0;
    for (int y = 0; y < values.size.height; ++y) {
      const bool rowShown = y >= shown.y && y < shown.y + shown.height;
      for (int x = 0; x < values.size.width; ++x) {
        const double value = values.At(x, y, channel);
        if (rowShown && x >= shown.x && x < shown.x + shown.width) {
          misses += Square(Miss(line, levels.At(x, y, channel), value));
        } else {
          line.padding += value / padArea;
          padSquares += Square(value);
        }
      }
    }
    const double unevenPadding = std::max(padSquares - padArea * Square(line.padding), 0.0) / Square(line.slope);
    fit.error += (misses + unevenPadding) / area;
  }
  fit.error = std::sqrt(fit.error / values.channels);
  fit.coarseError = std::sqrt(fit.coarseError / values.channels);
  return fit;
}

Params NormalizationFor(const LevelFit& fit, const Params& card) {
  // Those of ImageNet and CLIP, and those that bring pixels to the range -1 to 1.
  static const std::vector<Numbers> usualMeans{{0}, {0.5}, {127.5}, {0.485, 0.456, 0.406}, {0.4815, 0.4578, 0.4082}};
  static const std::vector<Numbers> usualDeviations{
      {1}, {0.5}, {127.5}, {0.229, 0.224, 0.225}, {0.2686, 0.2613, 0.2758}};
  // Libraries round differently as they resize, and the lines are less sure where they fit badly.
  const double tolerance = 0.4 + fit.coarseError / 2;
  Params best;
  double lowest = kInfinity;
  for (const double divisor : {card.Number("divide_by"), 255.0, 1.0}) {
    Numbers deviations;
    for (const Line& line : fit.lines) deviations.push_back(1 / (line.slope * divisor));
    for (const Choice& deviation : Choices(card.Numbers("std"), usualDeviations, deviations)) {
      Numbers means;
      for (const Line& line : fit.lines)
        means.push_back(line.meanLevel / divisor - line.meanValue * OfChannel(deviation.numbers, means.size()));
      for (const Choice& mean : Choices(card.Numbers("mean"), usualMeans, means)) {
        const double stray = Stray(fit, divisor, mean.numbers, deviation.numbers);
        const double cost = (divisor == card.Number("divide_by") ? 0 : 0.9) + deviation.cost + mean.cost +
                            (stray > tolerance ? 100 + stray : 0);
        if (cost >= lowest || std::ranges::count(deviation.numbers, 0) > 0) continue;
        lowest = cost;
        best = {{"divide_by", divisor}, {"mean", mean.numbers}, {"std", deviation.numbers}};
      }
    }
  }
  if (fit.padded) best.Set("pad_value", PadValue(fit, best, card.Numbers("pad_value")));
  return best;
}

}  // namespace MxBase
