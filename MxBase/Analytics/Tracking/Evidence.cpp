#include "MxBase/Analytics/Tracking/Evidence.h"

#include <algorithm>
#include <utility>

#include "MxBase/Analytics/Tracking/Backdrop.h"
#include "MxBase/Analytics/Tracking/Sighting.h"

namespace MxBase {
namespace {

constexpr float kLeastFit = 10;
constexpr float kFitOfMiss = 2;
constexpr float kIndependentSeconds = 0.2F;

// A still object's scores count by how far they lie above a bar, which is this share of the way from the high score to
// 1, and further if its pixels are the backdrop's. The debt is what a signpost runs up, and what its good moments must
// first pay off.
constexpr float kStillBar = 0.1F;
constexpr float kSceneryBar = 0.22F;
constexpr float kStillProof = 0.5F;
constexpr float kStillDebt = 2;
constexpr float kMissCost = 0.05F;

// A moving one's count from this share of the high score, and for more if it stands out from the backdrop.
constexpr float kMovingBar = 0.6F;
constexpr float kMovingProof = 0.3F;
constexpr float kMovingDebt = 0.5F;
constexpr float kContrastWorth = 0.2F;
constexpr float kProvingDistance = 0.4F;
constexpr int kProvingHits = 3;
// A box that meets another may be dragged along by it for some way, and one within another may be a part of it.
constexpr float kDragOverlap = 0.2F;
constexpr float kLongestDrag = 1.2F;
constexpr float kPartOverlap = 0.6F;

// These shares of the way from the high score to 1 spare an object the wait.
constexpr float kSureShare = 0.4F;
constexpr float kPlainShare = 0.6F;
constexpr float kSureDebt = 0.5F;

// How far both of two opposite edges have gone the same way. A box that grows or shrinks has not moved.
float Shift(float from0, float from1, float to0, float to1) {
  return (to0 - from0) * (to1 - from1) > 0 ? std::min(std::abs(to0 - from0), std::abs(to1 - from1)) : 0;
}

}  // namespace

void Evidence::Add(const Clue& clue) {
  const float weight = WeightAt(clue.time);
  ++hits_;
  bareHits_ += Backdrop::IsBare(clue.contrast) ? 1 : 0;
  fit_ = std::clamp(fit_ + clue.fit, -kLeastFit, 2 * kLeastFit);
  recentScore_ = hits_ == 1 ? clue.score : (recentScore_ + clue.score) / 2;
  const float bar = std::lerp(highScore_, 1.0F, Backdrop::IsBare(clue.contrast) ? kSceneryBar : kStillBar);
  // To be half hidden excuses a low score.
  const float excuse = clue.score < bar ? std::max(0.0F, 1 - 2 * clue.overlap) : 1;
  scoresForStill_ = std::max(-kStillDebt, scoresForStill_ + weight * excuse * (clue.score - bar));
  const float worth = clue.score + kContrastWorth * clue.contrast.value_or(0) * (1 - clue.overlap);
  scoresForMoving_ = std::clamp(scoresForMoving_ + worth - kMovingBar * highScore_, -kMovingDebt, 2 * kMovingProof);

  if (clue.overlap > kPartOverlap || hits_ == 1) {
    origin_ = clue.box;
    hitsSinceOrigin_ = 0;
    touched_ = false;
  }
  touched_ |= clue.overlap > kDragOverlap;
  const Box& box = clue.box;
  const float distance = clue.cut ? Distance(box.Center(), origin_.Center())
                                  : std::hypot(Shift(origin_.x0, origin_.x1, box.x0, box.x1),
                                               Shift(origin_.y0, origin_.y1, box.y0, box.y1));
  moved_ = ++hitsSinceOrigin_ >= kProvingHits && distance > (touched_ ? kLongestDrag : kProvingDistance) * SizeOf(box);
}

void Evidence::AddMiss(double time) {
  fit_ = std::max(-kLeastFit, fit_ - kFitOfMiss);
  scoresForStill_ = std::max(-kStillDebt, scoresForStill_ - kMissCost * WeightAt(time));
}

bool Evidence::Convinces() const {
  return fit_ >= kLeastFit &&
         (IsSure() || scoresForStill_ >= kStillProof || (moved_ && scoresForMoving_ >= kMovingProof));
}

bool Evidence::IsPlain() const {
  return recentScore_ > std::lerp(highScore_, 1.0F, kPlainShare);
}

// Scenery is not made real by the box of someone who passes before it.
bool Evidence::IsSure() const {
  return (scoresForStill_ > -kSureDebt || 2 * bareHits_ < hits_) &&
         recentScore_ >= std::lerp(highScore_, 1.0F, kSureShare);
}

float Evidence::WeightAt(double time) {
  const std::optional<double> last = std::exchange(lastLook_, time);
  return last ? std::min(1.0F, static_cast<float>(time - *last) / kIndependentSeconds) : 1;
}

}  // namespace MxBase
