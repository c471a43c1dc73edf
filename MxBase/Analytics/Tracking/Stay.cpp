#include "MxBase/Analytics/Tracking/Stay.h"

#include "MxBase/Analytics/Durations.h"
#include "MxBase/Analytics/Tracking/Sighting.h"

namespace MxBase {
namespace {

constexpr float kStayRadius = 0.25F;
constexpr float kSettlingSeconds = 2;
constexpr int kSettlingHits = 4;
// At the border, a box that shrinks to this share is on its way out.
constexpr float kSlipping = 0.7F;
// One box that is off ends no stay.
constexpr int kMostStrikes = 2;

}  // namespace

void Stay::Note(double time, const Box& box, bool cut) {
  const bool slipsOut = cut && box.Area() < kSlipping * place_.Area();
  const bool near = hits_ > 0 && !slipsOut && Distance(box.Center(), start_) <= kStayRadius * SizeOf(place_);
  if (!near && !cut && IsSettled()) {
    // Of something that is half hidden, the detector finds the other half.
    if (Intersection(box, place_).Area() > 0.9F * box.Area()) return;
    if (++strikes_ <= kMostStrikes) return;
  }
  if (!near) {
    *this = {};
    since_ = time;
  }
  strikes_ = 0;
  last_ = time;
  constexpr int kMemory = 32;
  hits_ = std::min(hits_ + 1, kMemory);
  const float share = 1 / static_cast<float>(hits_);
  place_ = {std::lerp(place_.x0, box.x0, share), std::lerp(place_.y0, box.y0, share),
            std::lerp(place_.x1, box.x1, share), std::lerp(place_.y1, box.y1, share)};
  if (hits_ <= kSettlingHits) start_ = place_.Center();
}

bool Stay::IsSettled() const {
  return hits_ >= kSettlingHits && Reaches(Seconds(), kSettlingSeconds);
}

}  // namespace MxBase
