#include "MxBase/Analytics/Cover.h"

#include <algorithm>
#include <cmath>

#include "MxBase/Analytics/BoxIndex.h"

namespace MxBase {
namespace {

// A box is the same object as one in the frame next to it, if that holds this much of it and is not much larger.
constexpr float kHeld = 0.6F;
constexpr float kSameObject = 0.4F;
// In sizes a second, and at most.
constexpr float kSpread = 0.6F;
constexpr float kWidestSpread = 0.3F;

}  // namespace

std::vector<Box> CoverOfMissed(std::span<const Box> found, std::span<const Glimpse> glimpses) {
  std::vector<Box> cover;
  // Where each object that is covered already was in the nearest frame that has it.
  std::vector<Box> followed(found.begin(), found.end());
  for (const auto& [apart, boxes] : glimpses) {
    BoxIndex index(followed);
    std::vector<bool> continued(followed.size());
    for (const Box& box : boxes) {
      int same = -1;
      float best = kSameObject;
      for (const int i : index.Touching(box)) {
        const float fit = IntersectionOverUnion(box, followed[i]);
        if (fit <= best || Intersection(box, followed[i]).Area() < kHeld * box.Area()) continue;
        best = fit;
        same = i;
      }
      if (same >= 0) {
        continued[same] = true;
        continue;
      }
      const float spread = std::min(kSpread * static_cast<float>(apart), kWidestSpread) * std::sqrt(box.Area());
      cover.push_back({box.x0 - spread, box.y0 - spread / 2, box.x1 + spread, box.y1 + spread / 2});
    }
    std::vector<Box> next(boxes.begin(), boxes.end());
    for (size_t i = 0; i < followed.size(); ++i) {
      if (!continued[i]) next.push_back(followed[i]);
    }
    followed = std::move(next);
  }
  return cover;
}

}  // namespace MxBase
