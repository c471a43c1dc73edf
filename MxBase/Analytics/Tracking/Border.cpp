#include "MxBase/Analytics/Tracking/Border.h"

#include <cmath>

namespace MxBase {
namespace {

// A detector's box may stop short of the border by this share of its length.
constexpr float kSlack = 0.03F;
// What stands at the border or goes along it is not leaving: in sizes a second, and as a share of its whole speed.
constexpr float kSlowestExit = 0.1F;
constexpr float kFlattestExit = 0.3F;

bool Meets(float edge, int border, float length) {
  return std::abs(edge - static_cast<float>(border)) <= 1 + kSlack * length;
}

float ShareGone(float from, float to, float speed, float leastSpeed, int length) {
  const float past = speed > leastSpeed ? to - static_cast<float>(length) : speed < -leastSpeed ? -from : 0;
  return std::clamp(past / (to - from), 0.0F, 1.0F);
}

}  // namespace

Cut::Cut(const Box& box, Size picture)
    : left_(Meets(box.x0, 0, box.Width())),
      top_(Meets(box.y0, 0, box.Height())),
      right_(Meets(box.x1, picture.width, box.Width())),
      bottom_(Meets(box.y1, picture.height, box.Height())) {}

Box Cut::Complete(Box box, const Box& whole) const {
  if (left_ != right_)
    (left_ ? box.x0 : box.x1) += (left_ ? -1.0F : 1.0F) * std::max(0.0F, whole.Width() - box.Width());
  if (top_ != bottom_)
    (top_ ? box.y0 : box.y1) += (top_ ? -1.0F : 1.0F) * std::max(0.0F, whole.Height() - box.Height());
  return box;
}

float ShareGone(const Box& box, Point velocity, Size picture) {
  const float least = std::max(kSlowestExit * std::sqrt(box.Area()), kFlattestExit * Distance({}, velocity));
  return std::max(ShareGone(box.x0, box.x1, velocity.x, least, picture.width),
                  ShareGone(box.y0, box.y1, velocity.y, least, picture.height));
}

}  // namespace MxBase
