#include "MxBase/Analytics/Tracking/Evidence.h"

#include <algorithm>
#include <utility>

#include "MxBase/Analytics/Tracking/Sighting.h"

namespace MxBase {
namespace {

constexpr float kLeastFit = 9;
constexpr float kIndependentSeconds = 0.2F;

// A still object's scores count by how far they lie above the high score. The debt is what a signpost runs up, and
// what its good moments must first pay off.
constexpr float kStillProof = 0.7F;
constexpr float kStillDebt = 2;
constexpr float kMissCost = 0.05F;

// A moving one's count from this share of the high score, and for more if it stands out from the backdrop.
constexpr float kMovingBar = 0.6F;
constexpr float kMovingProof = 0.3F;
constexpr float kMovingDebt = 0.5F;
constexpr float kContrastWorth = 0.2F;
constexpr float kProvingDistance = 0.4F;
constexpr int kProvingHits = 3;
constexpr float kDragOverlap = 0.0F;
constexpr float kSureShare = 0.5F;

// How far both of two opposite edges have gone the same way. A box that grows or shrinks has not moved.
float Shift(float from0, float from1, float to0, float to1) {
  return (to0 - from0) * (to1 - from1) > 0 ? std::min(std::abs(to0 - from0), std::abs(to1 - from1)) : 0;
}

}  // namespace

void Evidence::Add(const Clue& clue) {
  const float weight = WeightAt(clue.time);
  ++hits_;
  fit_ = std::clamp(fit_ + clue.fit, -kLeastFit, 2 * kLeastFit);
  recentScore_ = hits_ == 1 ? clue.score : (recentScore_ + clue.score) / 2;
  scoresForStill_ = std::max(-kStillDebt, scoresForStill_ + weight * (clue.score - highScore_));
  const float worth = clue.score + kContrastWorth * clue.contrast.value_or(0) * (1 - clue.overlap);
  scoresForMoving_ = std::clamp(scoresForMoving_ + worth - kMovingBar * highScore_, -kMovingDebt, 2 * kMovingProof);

  // A box that meets another may be dragged along by it.
  if (clue.overlap > kDragOverlap || hits_ == 1) {
    origin_ = clue.box;
    hitsAlone_ = 0;
  }
  const Box& box = clue.box;
  const float distance = clue.cut ? Distance(box.Center(), origin_.Center())
                                  : std::hypot(Shift(origin_.x0, origin_.x1, box.x0, box.x1),
                                               Shift(origin_.y0, origin_.y1, box.y0, box.y1));
  moved_ = ++hitsAlone_ >= kProvingHits && distance > kProvingDistance * SizeOf(box);
}

void Evidence::AddMiss(double time) {
  scoresForStill_ = std::max(-kStillDebt, scoresForStill_ - kMissCost * WeightAt(time));
}

bool Evidence::Convinces() const {
  return fit_ >= kLeastFit && (IsSure() || scoresForStill_ >= kStillProof || (moved_ && scoresForMoving_ >= kMovingProof));
}

bool Evidence::IsSure() const {
  return recentScore_ >= std::lerp(highScore_, 1.0F, kSureShare);
}

float Evidence::WeightAt(double time) {
  const std::optional<double> last = std::exchange(lastLook_, time);
  return last ? std::min(1.0F, static_cast<float>(time - *last) / kIndependentSeconds) : 1;
}

}  // namespace MxBase
