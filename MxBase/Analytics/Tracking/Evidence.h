#pragma once

#include <optional>

#include "MxBase/Core/Geometry.h"

namespace MxBase {

/// What one sighting says about whether a track is a real object.
struct Clue {
  double time = 0;
  Box box;
  float score = 0;
  /// The share of it that a sighting at least as sure covers.
  float overlap = 0;
  /// Whether the picture's border cuts it.
  bool cut = false;
  /// See Backdrop::Contrast.
  std::optional<float> contrast;
  /// How much likelier it lies there for being the track's next box than for being a stray, as a logarithm.
  float fit = 0;
  /// Whether it also covers a track that was not found, so that it may be one box around two.
  bool merged = false;
};

/// Adds up the clues of a track that is not confirmed yet. Its boxes must follow each other too well for chance, and
/// then either score well for some time, or move.
class Evidence {
 public:
  explicit Evidence(float highScore) : highScore_(highScore) {}

  void Add(const Clue& clue);
  void AddMiss(double time);

  bool Convinces() const;
  /// Whether the detector leaves so little doubt that one box may do.
  bool IsPlain() const;

 private:
  bool IsSure() const;
  /// The worth of a look, since looks that follow each other closely repeat each other's mistakes.
  float WeightAt(double time);

  float highScore_;
  int64_t hits_ = 0;
  int64_t bareHits_ = 0;
  std::optional<double> lastLook_;
  float fit_ = 0;
  float recentScore_ = 0;
  float scoresForStill_ = 0;
  float scoresForMoving_ = 0;
  /// Where it was when it last lay within another, and what has happened since.
  Box origin_;
  int64_t hitsSinceOrigin_ = 0;
  bool touched_ = false;
  bool moved_ = false;
};

}  // namespace MxBase
