#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>
#include <vector>

#include "MxBase/Runtime/Image.h"

namespace MxBase {

/// Watches one source for pictures that are of no use, from a few thousand samples of their brightness.
class PictureHealth {
 public:
  struct Options {
    double minDuration = 0;
    double minContrast = 0;
    double minSharpness = 0;
    bool frozen = true;
    bool covered = true;
    bool blurred = true;
  };

  struct Change {
    std::string_view problem;  ///< "frozen", "black", "covered" or "blurred".
    bool recovered = false;
    /// How long it has lasted, or did last.
    double duration = 0;
    double contrast = 0;
    double sharpness = 0;
  };

  /// A few pictures a second are enough.
  bool WantsPicture(double time) const { return time >= nextLook_; }
  /// `picture` must be in memory that the host can read.
  std::vector<Change> Look(const Image& picture, double time, const Options& options);
  /// Whether a problem may have begun or ended, which only more pictures can tell.
  bool InDoubt() const;
  /// Nothing is known of the time since the last picture.
  void Interrupt();

 private:
  struct Watch {
    std::string_view problem;  ///< Empty while all is well.
    double began = 0;
    /// Since when the pictures have said otherwise.
    std::optional<double> doubted;
  };

  bool StandsStill(std::vector<uint8_t> levels);

  std::array<Watch, 3> watches_;
  /// The latest first.
  std::deque<std::vector<uint8_t>> looks_;
  double repeats_ = 0;
  double nextLook_ = 0;
};

}  // namespace MxBase
