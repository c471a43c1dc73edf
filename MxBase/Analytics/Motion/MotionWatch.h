#pragma once

#include <optional>
#include <vector>

#include "MxBase/Analytics/Motion/Blocks.h"

namespace MxBase {

/// Judges from a few pictures of a source whether anything has happened. Places that change with no object in sight,
/// such as a clock or a tree, become *restless* for a while, and count for less.
class MotionWatch {
 public:
  enum class Verdict {
    Still,
    Restless,  ///< Only restless places have changed, but they could hide an object that matters.
    Moved,
  };

  /// In fractions of the picture.
  struct Interest {
    /// Motion elsewhere does not count.
    Box watched{0, 0, 1, 1};
    /// Here even a small restless place could hide a crossing.
    Box vital;
  };

  /// `threshold` is the change in brightness, of 255, that counts as motion in a picture with little noise.
  explicit MotionWatch(int threshold) : threshold_(threshold) {}

  void Heed(const Interest& interest) { interest_ = interest; }

  /// Takes the picture to compare later ones with. If nothing that matters has moved since the last one, what has
  /// changed becomes restless. False if too much has changed for that.
  bool Settle(Blocks brightness, double seconds, bool nothingMattered);
  Verdict Compare(const Blocks& brightness) const;
  /// Whether the corrections that a codec makes to its prediction of one frame tell of motion.
  bool Stirs(const Blocks& corrections);

 private:
  using Places = std::vector<int>;

  Places Above(const std::vector<uint8_t>& changes) const;
  Places Changed(const Blocks& brightness) const;
  bool Lies(int place, const Box& area) const;
  bool IsRestless(int place) const { return restlessFor_[place] > 0; }
  bool Counts(const Places& places) const;
  bool Learn(const Places& places, float seconds);

  int threshold_;
  Interest interest_;
  Blocks settled_;
  /// For each block, the seconds for which it stays restless.
  std::vector<float> restlessFor_;
  /// What has stirred since the settled picture, in order.
  Places stirred_;
};

}  // namespace MxBase
